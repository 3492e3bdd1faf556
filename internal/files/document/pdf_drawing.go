package document

import (
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

const (
	thickestRule = 3      // points
	mostObjects  = 10_000 // that are looked at on a page; one with more is a map or a plot
	mostSegments = 400    // of a path that may be a table's grid
)

// pdfDrawing is what a page's objects tell about its text. An object that PDFium fails on tells nothing.
type pdfDrawing struct {
	pdfPage
	rules      []box // straight lines along an edge of the page, which part cells or strike text
	hasSymbols bool  // some text is in a font of symbols
	objects    int
}

// placement takes a box from an object's own coordinates to the page's.
type placement func(box) box

func (p pdfPage) drawing() pdfDrawing {
	d := pdfDrawing{pdfPage: p}
	counted, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	for index := 0; err == nil && index < counted.Count && d.objects < mostObjects; index++ {
		if got, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: index}); err == nil {
			d.add(got.PageObject, func(b box) box { return b })
		}
	}
	return d
}

func (d *pdfDrawing) add(object references.FPDF_PAGEOBJECT, place placement) {
	d.objects++
	kind, err := d.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
	switch {
	case err != nil:
	case kind.Type == enums.FPDF_PAGEOBJ_TEXT:
		d.hasSymbols = d.hasSymbols || symbolFontOf(d.fontName(object)) != ""
	case kind.Type == enums.FPDF_PAGEOBJ_FORM:
		d.addForm(object, d.inside(object, place))
	case kind.Type == enums.FPDF_PAGEOBJ_PATH:
		if !d.addRule(place(d.bounds(object))) {
			d.addStrokes(object, place)
		}
	}
}

func (d *pdfDrawing) addForm(form references.FPDF_PAGEOBJECT, place placement) {
	counted, err := d.engine.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: form})
	for index := 0; err == nil && index < counted.Count && d.objects < mostObjects; index++ {
		request := requests.FPDFFormObj_GetObject{PageObject: form, Index: uint64(index)}
		if got, err := d.engine.FPDFFormObj_GetObject(&request); err == nil {
			d.add(got.PageObject, place)
		}
	}
}

// addRule reports whether a shape is thin enough for a rule, and keeps it unless it is a mere dot.
func (d *pdfDrawing) addRule(shape box) (isThin bool) {
	isThin = min(widthOf(shape), heightOf(shape)) <= thickestRule
	if isThin && max(widthOf(shape), heightOf(shape)) > thickestRule {
		d.rules = append(d.rules, shape)
	}
	return isThin
}

// addStrokes adds the rules of a path that has several, such as a cell's frame.
func (d *pdfDrawing) addStrokes(path references.FPDF_PAGEOBJECT, place placement) {
	mode, err := d.engine.FPDFPath_GetDrawMode(&requests.FPDFPath_GetDrawMode{PageObject: path})
	if err != nil || !mode.Stroke {
		return
	}
	counted, err := d.engine.FPDFPath_CountSegments(&requests.FPDFPath_CountSegments{PageObject: path})
	if err != nil || counted.Count > mostSegments {
		return
	}
	d.objects += counted.Count
	place = d.inside(path, place)
	var from box
	for index := range counted.Count {
		to, isStraight := d.segment(path, index)
		if isStraight {
			d.addRule(place(around(from, to)))
		}
		from = to
	}
}

// segment returns the point at which a part of a path ends, and whether a straight line leads there.
func (p pdfPage) segment(path references.FPDF_PAGEOBJECT, index int) (end box, isStraight bool) {
	got, err := p.engine.FPDFPath_GetPathSegment(&requests.FPDFPath_GetPathSegment{PageObject: path, Index: index})
	if err != nil {
		return box{}, false
	}
	point, err := p.engine.FPDFPathSegment_GetPoint(&requests.FPDFPathSegment_GetPoint{PathSegment: got.PathSegment})
	if err != nil {
		return box{}, false
	}
	kind, err := p.engine.FPDFPathSegment_GetType(&requests.FPDFPathSegment_GetType{PathSegment: got.PathSegment})
	return pointAt(point.X, point.Y), err == nil && kind.Type == enums.FPDF_SEGMENT_LINETO
}

// inside returns the placement of an object's parts.
func (p pdfPage) inside(object references.FPDF_PAGEOBJECT, outer placement) placement {
	got, err := p.engine.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: object})
	if err != nil {
		return func(box) box { return box{} }
	}
	return func(b box) box { return outer(transformed(b, got.Matrix)) }
}

func transformed(b box, m structs.FPDF_FS_MATRIX) box {
	corner := func(x, y float32) box { return pointAt(m.A*x+m.C*y+m.E, m.B*x+m.D*y+m.F) }
	return around(corner(b.Left, b.Bottom), corner(b.Right, b.Top))
}

func pointAt(x, y float32) box { return box{Left: x, Right: x, Bottom: y, Top: y} }

// bounds is empty if PDFium has none for the object.
func (p pdfPage) bounds(object references.FPDF_PAGEOBJECT) box {
	got, err := p.engine.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object})
	if err != nil {
		return box{}
	}
	return box{Left: got.Left, Right: got.Right, Bottom: got.Bottom, Top: got.Top}
}
