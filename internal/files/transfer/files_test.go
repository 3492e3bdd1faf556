package transfer_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/files/transfer"
	"precis/internal/lab"
	"precis/internal/store"
)

const (
	question = `{"role":"user","content":"When?"}`
	answer   = `{"role":"assistant","content":"At nine."}`
	exchange = "user:When? assistant:At nine."
	whole    = `{"messages":[` + question + "," + answer + "]}"
)

func newStore(t *testing.T) *store.Store {
	database := lab.Must(store.Open(t.Context(), t.TempDir()))(t)
	t.Cleanup(func() { lab.OK(t, database.Close()) })
	return database
}

func imported(t *testing.T, database *store.Store, path string) *transfer.Report {
	file := lab.Must(os.Open(path))(t)
	defer func() { lab.OK(t, file.Close()) }()
	report := transfer.NewReport()
	lab.OK(t, report.Import(t.Context(), database, "export", file, io.Discard))
	return report
}

func TestJSONIsToldFromJSONLines(t *testing.T) {
	const cut, stray = "item 1 was skipped: its line is cut off\n", "item 1 was skipped: it is no JSON object\n"
	const twice = exchange + "\n" + exchange
	for content, want := range map[string]string{
		"{\"messages\": [\n" + question + ",\n" + answer + "\n]}":       exchange,
		"{\"messages\": [\r\n\r\n" + question + ",\r\n" + answer + "]}": exchange,
		`{"messages": [` + question + ",\n" + answer + "]}":             exchange,
		"{\"chat\":\n" + whole + "}":                                    exchange,

		"{\"messages\":[\n" + whole:                           cut + exchange,
		"{\"messages\":\n" + whole + "\n" + whole:             cut + twice,
		`{"messages":[` + question + ",\n" + whole + "\n":     cut + exchange,
		"nine.\"}]}\n" + whole:                                stray + exchange,
		"[" + whole + ",":                                     exchange + "\nitem 2 was skipped: the file is cut off in it",
		strings.Repeat("["+question+","+answer+"]\n", 2):      twice,
		question + "\n[1]\n" + answer:                         "item 2 was skipped: it is no JSON object\n" + exchange,
		`{"conversations":[` + question + "," + answer + `]}`: exchange,
		`{"messages":[` + question + `,{"content":"Hm."}]}`: `item 1 was skipped: its message 2 has no "role"; ` +
			"add one, such as user or assistant",
	} {
		lines, _, err := read(t, content)
		lab.OK(t, err)
		lab.Equal(t, content, lines, want)
	}
}

// archiveWith returns a ZIP whose one member has the given header, be that true or not.
func archiveWith(t *testing.T, header zip.FileHeader) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	header.Name = "conversations.json"
	header.CompressedSize64 = uint64(len(whole))
	lab.Must(io.WriteString(lab.Must(archive.CreateRaw(&header))(t), whole))(t)
	lab.OK(t, archive.Close())
	return out.String()
}

func TestABadArchiveIsRefusedBeforeAnythingIsImported(t *testing.T) {
	const size, lzma = uint64(len(whole)), 14
	for content, cause := range map[string]string{
		archiveWith(t, zip.FileHeader{UncompressedSize64: size, Flags: 1}):           "the ZIP is encrypted",
		archiveWith(t, zip.FileHeader{UncompressedSize64: transfer.MaxUnpacked + 1}): "more than 8 GB",
		archiveWith(t, zip.FileHeader{UncompressedSize64: size, Method: lzma}):       "packed by method 14",
		archiveWith(t, zip.FileHeader{UncompressedSize64: size, CRC32: 1}):           "checksum error",
		archiveWith(t, zip.FileHeader{UncompressedSize64: size / 2}):                 `damaged in "conversations.json"`,

		"\x1f\x8b\x08": "packed with gzip; unpack it",
	} {
		lines, _, err := read(t, content)
		lab.Fails(t, err, cause)
		lab.Equal(t, "what was read", lines, "")
	}
}

func TestEveryFileOfAFolderIsImportedSkippedOrCounted(t *testing.T) {
	report := imported(t, newStore(t), folderOf(t,
		"account/conversations.json", chatGPT, "account/user.json", "{}", "account/files/upload.json", whole,
		"conversations.json", samples["Claude"][0], "broken.json", `{"messages":[`, "old.zip", zipped(t, "a.json", whole),
		"pi.jsonl", samples["pi"][0], "settings.json", "{}"))
	lab.Equal(t, "imported", len(report.Imported), 3)
	lab.Equal(t, "skipped", len(report.Skipped), 2)
	lab.Contains(t, report.Skipped[0].Reason, "export: broken.json:", "cut off")
	lab.Contains(t, report.Skipped[1].Reason, "export: old.zip:", "unpack it")
	lab.Equal(t, "remarks", report.Imported[0].Remarks(),
		"On other branches: 1 message. Left out: 1 message that follows itself, 1 hidden message.")
	lab.Contains(t, string(lab.Must(json.Marshal(report))(t)),
		`"messages":3,"on_other_branches":1,"left_out":{"hidden_messages":1,"looped_messages":1}}`,
		`"left_out":{"hidden_messages":1,"looped_messages":1,"other_files":3}}`)
}

// The origins are those that an earlier release stored for these files.
func TestWhatAnEarlierReleaseImportedIsNotImportedAgain(t *testing.T) {
	for _, earlier := range []struct{ file, origin string }{
		{samples["ChatGPT"][0], "e62489d4392e0eb6f2ea5e93ae88435e"},
		{samples["Claude"][0], "2e368f956e5f9a81e69236e212a39479"},
		{samples["Claude Code"][0], "fa072e724a73aa2d8b7110ecd0442a2e"},
		{samples["Open WebUI"][0], "934d720d30fa8f68daf7a998165fc092"},
		{samples["llama.cpp"][0], "35fb7773b4541e4a28bb7022a5c480c6"},
		{samples["ShareGPT"][0], "4578e5b59c337e22bd03d1118ae032eb"},
		{samples["Anthropic"][0], "6ea19acc2e9b2f62d0db7d6a25724891"},
		{exportOfVersion1, "bd93f908c7050edd6923c132a6ee9f8f"},
	} {
		database := newStore(t)
		log := chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: "Earlier."}))
		id, _, err := database.Import(t.Context(), chat.Conversation{}, earlier.origin, log)
		lab.OK(t, err)
		report := imported(t, database, folderOf(t, "a.json", earlier.file))
		lab.Equal(t, earlier.origin+": imported", len(report.Imported), 0)
		lab.Equal(t, "the id", report.Skipped[0].ID, id)
	}
}

// exportOfVersion1 is a proxied run: a reply that came with the history, a lookup, and a response.
const exportOfVersion1 = `{"format":"precis","version":1,"entries":[
	{"seq":1,"kind":"setup","setup":{"proxied":true}},
	{"seq":2,"parent":1,"kind":"message","chain":"a","message":{"role":"assistant","text":"Hello."}},
	{"seq":3,"parent":2,"kind":"message","message":{"role":"assistant","calls":[{"name":"recall"}]}},
	{"seq":4,"parent":3,"kind":"message","message":{"role":"tool","text":"Seven."}},
	{"seq":5,"parent":4,"kind":"message","chain":"b","key":"K","note":"Be brief.",
		"message":{"role":"assistant","text":"Seven.","usage":{"prompt":9}}}]}`

func TestAnExportOfVersion1IsUpgradedAndTodaysIsNot(t *testing.T) {
	_, all, err := read(t, exportOfVersion1)
	lab.OK(t, err)
	log := all[0].Log
	lab.True(t, !log[1].Lookup && !log[1].Message.Generated, "the client's own reply: %+v", log[1])
	lab.True(t, log[2].Lookup && !log[3].Lookup, "the lookup and its result: %+v", log[2:4])
	lab.True(t, log[4].Message.Generated && log[4].Key+log[4].Note == "", "the response: %+v", log[4])
	lab.Equal(t, "the response", log[4].Response.Key+" "+*log[4].Response.System, "K Be brief.")

	log[4].Message.Usage = nil // the engine gave none
	var exported strings.Builder
	lab.OK(t, all[0].Write(&exported, "precis"))
	_, again, err := read(t, exported.String())
	lab.OK(t, err)
	lab.True(t, reflect.DeepEqual(again[0].Log, log), "the log came back as %+v", again[0].Log)
}

func TestAChatThatHasSinceGotItsReplyIsImported(t *testing.T) {
	database := newStore(t)
	for _, output := range []string{"", atNine} {
		folder := folderOf(t, "a.json", openWebUI("", `"content":"","output":[`+output+`]`))
		lab.Equal(t, "imported", len(imported(t, database, folder).Imported), 1)
		lab.Equal(t, "imported again", len(imported(t, database, folder).Imported), 0)
	}
}
