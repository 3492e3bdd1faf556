package document

import (
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"precis/internal/chat"
	"precis/internal/text/plain"
)

// openForm returns the handle by which a PDF's fields are read. PDFium requires a viewer's callbacks for it.
func openForm(engine pdfium.Pdfium, document references.FPDF_DOCUMENT) (references.FPDF_FORMHANDLE, error) {
	opened, err := engine.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{
		Document: document,
		FormFillInfo: structs.FPDF_FORMFILLINFO{
			FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
			FFI_SetCursor:          func(enums.FXCT) {},
			FFI_SetTimer:           func(int, func(int)) int { return 0 },
			FFI_KillTimer:          func(int) {},
			FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
			FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
			FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
			FFI_ExecuteNamedAction: func(string) {},
		},
	})
	if err != nil {
		return "", err
	}
	return opened.FormHandle, nil
}

// annotations returns the page's filled-in fields, comments and typed text, a line each.
func (p pdfPage) annotations(form references.FPDF_FORMHANDLE) (string, error) {
	counted, err := p.engine.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.page})
	if err != nil {
		return "", err
	}
	var lines []string
	for index := range counted.Count {
		if line := p.annotation(form, index); line != "" {
			lines = append(lines, line)
		}
	}
	lines = slices.Compact(lines) // each of a field's radio buttons tells its value
	return strings.ReplaceAll(plain.UnixLines(strings.Join(lines, "\n")), chat.MediaMark, ""), nil
}

func (p pdfPage) annotation(form references.FPDF_FORMHANDLE, index int) string {
	got, err := p.engine.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page, Index: index})
	if err != nil {
		return ""
	}
	kind, err := p.engine.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: got.Annotation})
	switch {
	case err != nil, kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_LINK, kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP:
		return ""
	case kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return p.field(form, got.Annotation)
	}
	said, err := p.engine.FPDFAnnot_GetStringValue(
		&requests.FPDFAnnot_GetStringValue{Annotation: got.Annotation, Key: "Contents"})
	if err != nil {
		return ""
	}
	return labelled("comment", said.Value)
}

func (p pdfPage) field(form references.FPDF_FORMHANDLE, widget references.FPDF_ANNOTATION) string {
	name, err := p.engine.FPDFAnnot_GetFormFieldName(
		&requests.FPDFAnnot_GetFormFieldName{FormHandle: form, Annotation: widget})
	if err != nil {
		return ""
	}
	value, err := p.engine.FPDFAnnot_GetFormFieldValue(
		&requests.FPDFAnnot_GetFormFieldValue{FormHandle: form, Annotation: widget})
	if err != nil {
		return ""
	}
	return labelled("Field "+name.FormFieldName, value.FormFieldValue)
}
