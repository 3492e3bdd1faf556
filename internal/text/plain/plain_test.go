package plain_test

import (
	"testing"

	"precis/internal/lab"
	"precis/internal/text/plain"
)

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	for saved, content := range map[string]string{
		"UTF-8":                "café\n",
		"with a mark and CRLF": "\ufeffcafé\r\n",
		"with CR":              "café\r",
		"UTF-16 with a mark":   "\xff\xfec\x00a\x00f\x00\xe9\x00\n\x00",
	} {
		lab.Equal(t, saved, lab.Must(plain.Text([]byte(content)))(t), "café\n")
	}
	_, err := plain.Text([]byte("a\x00\x00\x01bc"))
	lab.Fails(t, err, "not a text file")
}

func TestHarmlessShowsControls(t *testing.T) {
	lab.Equal(t, "the text", plain.Harmless("é\t\x1b[2J\r\u009b\u202e\n"), "é\t␛[2J␍\ufffd\ufffd\n")
}
