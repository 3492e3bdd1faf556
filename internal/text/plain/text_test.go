package plain_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"precis/internal/lab"
	"precis/internal/text/plain"
)

const (
	russian  = "Ключ от склада лежит в верхнем ящике стола. Позвони мне, когда придёшь на работу.\n"
	japanese = "倉庫の鍵は机の一番上の引き出しにあります。会社に着いたら電話してください。\n"
	polish   = "Klucz do magazynu leży w górnej szufladzie biurka. Zadzwoń do mnie, kiedy będziesz już w pracy.\n"
)

func saved(t *testing.T, encoding, text string) []byte {
	return lab.Must(lab.Must(htmlindex.Get(encoding))(t).NewEncoder().Bytes([]byte(text)))(t)
}

func TestLegacyEncodingsAreDetectedAndWrittenBack(t *testing.T) {
	for _, c := range [][2]string{
		{"windows-1251", russian},
		{"koi8-r", russian},
		{"shift_jis", japanese},
		{"euc-jp", japanese},
		{"gbk", "仓库的钥匙在桌子最上面的抽屉里。你到公司以后请给我打个电话。\n"},
		{"euc-kr", "창고 열쇠는 책상 맨 위 서랍에 있습니다. 회사에 도착하면 전화해 주세요.\n"},
		{"windows-1252", "Name;Ort;Betrag\nMüller;Köln;12,50 €\nGroß;Düsseldorf;7,00 €\nWeiß;Lübeck;3,20 €\n"},
		{"windows-1252", "“It’s done” – see you at 5.\n"},
		{"windows-1252", "Day;°C\n" + strings.Repeat("2024-01-02;14,5\n", 30)},
	} {
		content := saved(t, c[0], c[1])
		file := lab.Must(plain.Decode(content, ""))(t)
		lab.Equal(t, "the encoding", file.ReadAs, c[0])
		lab.Equal(t, c[0], file.Text, c[1])
		lab.Equal(t, c[0]+" written back", string(lab.Must(file.Encode(file.Text))(t)), string(content))
	}
}

func TestANamedEncodingReplacesTheGuess(t *testing.T) {
	content := saved(t, "windows-1250", polish)
	file := lab.Must(plain.Decode(content, "CP1250"))(t)
	lab.Equal(t, "the text", file.Text, polish)
	lab.Equal(t, "the encoding", file.ReadAs, "windows-1250")

	flawed := lab.Must(plain.Decode([]byte("café \xff"), "utf-8"))(t)
	lab.Equal(t, "UTF-8 with a flaw", flawed.Text, "café \ufffd")
	lab.Equal(t, "its encoding", flawed.ReadAs, "utf-8")

	_, err := plain.Decode(content, "polish")
	lab.Fails(t, err, "there is no such encoding")
}

func TestUnicodeIsReadAndWrittenBackWhateverIsNamed(t *testing.T) {
	for _, encoding := range []string{"utf-8", "utf-16le", "utf-16be"} {
		for _, mark := range []string{"", "\ufeff"} {
			content := saved(t, encoding, mark+polish)
			file := lab.Must(plain.Decode(content, "windows-1251"))(t)
			lab.Equal(t, encoding, file.Text, polish)
			lab.Equal(t, encoding+" was assumed to be", file.ReadAs, "")
			lab.Equal(t, encoding+" written back", string(lab.Must(file.Encode(file.Text))(t)), string(content))
		}
	}
}

func TestOurOwnInputsMustBeUnicode(t *testing.T) {
	_, err := plain.Text([]byte("caf\xe9 noir"))
	lab.Fails(t, err, "not valid UTF-8", "save it as UTF-8")
	_, err = io.ReadAll(plain.Reader(strings.NewReader("caf\xe9 noir")))
	lab.Fails(t, err, "not valid UTF-8", "save it as UTF-8")
}

func TestAReaderDecodesWithoutWaitingForMore(t *testing.T) {
	for _, content := range [][]byte{[]byte("é\n"), []byte("\ufeffé\n"), saved(t, "utf-16le", "\ufeffé\n")} {
		pipe, writer := io.Pipe()
		go func() { _, _ = writer.Write(content) }()
		lab.Equal(t, "the line", lab.Must(bufio.NewReader(plain.Reader(pipe)).ReadString('\n'))(t), "é\n")
	}
}
