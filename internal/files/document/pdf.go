package document

import (
	"errors"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"precis/internal/chat"
)

var (
	errDamagedPDF = errors.New("the PDF is damaged; get a new copy, or print it to one")
	errNoText     = errors.New("the PDF has no text, as a scan has none; run OCR on it, or use a model with vision")
)

// pdfReader gathers the pages of one PDF.
type pdfReader struct {
	engine   pdfium.Pdfium
	document references.FPDF_DOCUMENT
	form     references.FPDF_FORMHANDLE
	vision   bool

	text     strings.Builder
	pictures [][]byte
	anyRead  bool
}

func readPDF(file File) (Reading, error) {
	engine, err := startPDFium()
	if err != nil {
		return Reading{}, fmt.Errorf("the PDF reader did not start: %w", err)
	}
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &file.Content})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return Reading{}, errPassword
	} else if err != nil {
		return Reading{}, errDamagedPDF
	}
	form, err := openForm(engine, opened.Document)
	if err != nil {
		return Reading{}, errDamagedPDF
	}
	r := pdfReader{engine: engine, document: opened.Document, form: form, vision: file.Vision}
	if err := r.readPages(); err != nil {
		return Reading{}, err
	}
	return Reading{Text: r.text.String(), Pictures: r.pictures}, nil
}

func (r *pdfReader) readPages() error {
	counted, err := r.engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.document})
	if err != nil {
		return errDamagedPDF
	}
	if counted.PageCount > MaxPages {
		return fmt.Errorf("it has %d pages, and the limit is %d; split it", counted.PageCount, MaxPages)
	}
	nothingRead := errNoText
	for index := range counted.PageCount {
		if err := r.readPage(index); err != nil {
			fmt.Fprintf(&r.text, "[Page %d is damaged, and was not read]\n", index+1)
			nothingRead = errDamagedPDF
		}
		if r.text.Len() > MaxText {
			return errTooLong
		}
	}
	if !r.anyRead {
		return nothingRead
	}
	return nil
}

func (r *pdfReader) readPage(index int) error {
	p, err := openPage(r.engine, r.document, index)
	if err != nil {
		return err
	}
	defer p.close()
	words, err := p.uprightWords()
	if err != nil {
		return err
	}
	annotations, err := p.annotations(r.form)
	if err != nil {
		return err
	}
	text := layOut(words)
	flaw := ""
	switch {
	case isScrambled(text):
		text, flaw = "", "has fonts that do not say which letters they show"
	case p.isPicture(text):
		flaw = "is a picture"
	}
	if text = strings.TrimSpace(text + "\n" + annotations); text != "" {
		fmt.Fprintf(&r.text, "[Page %d]\n%s\n", index+1, text)
		r.anyRead = true
	}
	if flaw == "" {
		return nil
	}
	return r.addPicturePage(p, index+1, flaw)
}

// addPicturePage adds a page without readable text: as a picture if the model has vision, and else as a placeholder.
func (r *pdfReader) addPicturePage(p pdfPage, number int, flaw string) error {
	if !r.vision || len(r.pictures) == MaxPictures {
		fmt.Fprintf(&r.text, "[Page %d %s, and was not read]\n", number, flaw)
		return nil
	}
	picture, err := p.picture()
	if err != nil {
		return err
	}
	fmt.Fprintf(&r.text, "[Page %d, as a picture]\n%s\n", number, chat.MediaMark)
	r.pictures = append(r.pictures, picture)
	r.anyRead = true
	return nil
}
