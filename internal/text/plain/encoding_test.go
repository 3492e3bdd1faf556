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

func TestOlderEncodingsAreReadAndWrittenBack(t *testing.T) {
	for _, c := range [][2]string{
		{"windows-1251", russian},
		{"windows-1251", strings.Repeat("x = 1\n", 20_000) + russian},
		{"koi8-r", russian},
		{"shift_jis", japanese},
		{"euc-jp", japanese},
		{"iso-2022-jp", japanese},
		{"gbk", "仓库的钥匙在桌子最上面的抽屉里。你到公司以后请给我打个电话。\n"},
		{"euc-kr", "창고 열쇠는 책상 맨 위 서랍에 있습니다. 회사에 도착하면 전화해 주세요.\n"},
		{"windows-1252", "Name;Ort;Betrag\nMüller;Köln;12,50 €\nGroß;Düsseldorf;7,00 €\nWeiß;Lübeck;3,20 €\n"},
		{"windows-1252", "“It’s done” – see you at 5.\n"},
		{"windows-1252", "Day;°C\n" + strings.Repeat("2024-01-02;14,5\n", 30)},
		{"windows-1250", "# -*- coding: cp1250 -*-\n" + polish},
		{"iso-8859-2", `<?xml version="1.0" encoding="ISO-8859-2"?>` + polish},
		{"utf-16le", "\ufeff" + russian},
		{"utf-16be", "Tea at the café\n"},
	} {
		content := saved(t, c[0], c[1])
		file := lab.Must(plain.Decode(content, ""))(t)
		lab.True(t, file.Text == strings.TrimPrefix(c[1], "\ufeff"), "%s reads as %.100s", c[0], file.Text)
		lab.True(t, string(lab.Must(file.Encode(file.Text))(t)) == string(content), "%s is written otherwise", c[0])
	}
}

func TestAnEncodingInDoubtIsRefusedUnlessItIsDeclared(t *testing.T) {
	content := saved(t, "windows-1250", polish)
	_, err := plain.Text(content)
	lab.Fails(t, err, "its encoding cannot be told", "save it as UTF-8")
	lab.Equal(t, "served", lab.Must(plain.Decode(content, "text/csv; charset=CP1250"))(t).Text, polish)
}

func TestShortTextsAreNotTakenForWestern(t *testing.T) {
	for encoding, text := range map[string]string{"windows-1250": "Zażółć", "windows-1254": "Açıklama;Maaş"} {
		_, err := plain.Text(saved(t, encoding, text))
		lab.Fails(t, err, "its encoding cannot be told")
	}
}

func TestATextIsWrittenAsItDeclares(t *testing.T) {
	for _, c := range [][3]string{
		{"# coding: latin-1\n", "# coding: latin-1\né", "# coding: latin-1\n\xe9"},
		{"<meta charset=cp1251>\xc6", "<meta charset=utf-8>Ж", "<meta charset=utf-8>Ж"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "é", "\xff\xfe\x00\x00\xe9\x00\x00\x00"},
	} {
		file := lab.Must(plain.Decode([]byte(c[0]), ""))(t)
		lab.Equal(t, c[1], string(lab.Must(file.Encode(c[1]))(t)), c[2])
	}
}

func TestAFlawInUTF8SpoilsOnlyItself(t *testing.T) {
	lab.Equal(t, "the text", lab.Must(plain.Text([]byte("café caf\xc3")))(t), "café caf\ufffd")
}

func TestAReaderDecodesWithoutWaitingForMore(t *testing.T) {
	for _, content := range [][]byte{[]byte("é\n"), []byte("\ufeffé\n"), saved(t, "utf-16le", "\ufeffé\n")} {
		pipe, writer := io.Pipe()
		go func() { _, _ = writer.Write(content) }()
		lab.Equal(t, "the line", lab.Must(bufio.NewReader(plain.Reader(pipe)).ReadString('\n'))(t), "é\n")
	}
}
