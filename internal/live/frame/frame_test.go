package frame

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

// sorted returns a JSON text with its members in the order of their names.
func sorted(t *testing.T, text []byte) string {
	var value any
	lab.OK(t, json.Unmarshal(text, &value))
	return string(lab.Must(json.Marshal(value))(t))
}

func TestReleasedFramesKeepTheirFields(t *testing.T) {
	const entry = `{"type":"entry","html":"","seq":0,"at":"0001-01-01T00:00:00Z",`
	picture := &chat.Message{Role: chat.User, Media: []json.RawMessage{[]byte(`{}`)}}
	mask := &chat.Mask{Masked: []chat.Masked{{Seq: 2}}, Ledger: "a.go", Before: 9, After: 5}
	for _, test := range []struct {
		frame Frame
		want  string
	}{
		{Opened{}, `{"type":"opened","conversation":"","state":"","label":"","unfinished":false}`},
		{Status{}, `{"type":"status","state":"","label":"","unfinished":false}`},
		{Delta{}, `{"type":"delta","text":""}`},
		{Reasoning{}, `{"type":"reasoning","text":""}`},
		{Partial{}, `{"type":"partial","html":""}`},
		{Progress{}, `{"type":"progress","place":0,"read":0,"total":0,"label":""}`},
		{Approval{}, `{"type":"approval","id":""}`},
		{Approval{ID: "a", Question: &Question{}}, `{"type":"approval","id":"a","name":"","arguments":"","html":""}`},
		{Cost{}, `{"type":"cost","before":0,"after":0,"reread":0,"seconds":0,"text":""}`},
		{Result{}, `{"type":"result","of":"","key":"","data":null}`},
		{Stored{}, `{"type":"stored","key":""}`},
		{Engine{}, `{"type":"engine","ready":false,"text":""}`},
		{Title{}, `{"type":"title","text":""}`},
		{Notice{}, `{"type":"notice","text":""}`},
		{Deleted{}, `{"type":"deleted"}`},
		{Error{}, `{"type":"error","code":"","text":""}`},
		{NewEntry(&chat.Entry{Kind: chat.KindBranch}, ""), entry + `"kind":"branch"}`},
		{
			NewEntry(&chat.Entry{Kind: chat.KindMessage, Message: picture}, ""),
			entry + `"kind":"message","role":"user","text":"","media":1}`,
		},
		{
			NewEntry(&chat.Entry{Kind: chat.KindMask, Mask: mask}, ""),
			entry + `"kind":"mask","masked":[{"seq":2,"tokens":0,"left":0}],"before":9,"after":5}`,
		},
		{
			NewEntry(&chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Before: 7}, Mask: mask}, ""),
			entry + `"kind":"compaction","cut":0,"summary":"","before":7}`,
		},
	} {
		got := lab.Must(Encode(test.frame))(t)
		lab.Equal(t, test.frame.Type(), sorted(t, got), sorted(t, []byte(test.want)))
	}
}

func TestEveryFrameIsDecodedAsItsOwnType(t *testing.T) {
	for _, sent := range known {
		got := lab.Must(Decode(lab.Must(Encode(sent))(t)))(t)
		lab.Equal(t, sent.Type(), reflect.TypeOf(got).String(), reflect.TypeOf(sent).String())
	}
}

func TestANewerServersFrameIsNoError(t *testing.T) {
	got := lab.Must(Decode([]byte(`{"type":"weather","text":7}`)))(t)
	lab.True(t, got == Unknown("weather"), "got %#v", got)
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(`{"type":"send","text":"a","seq":1,"attachments":[{"name":"a","data":"YQ=="}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		request, err := ParseRequest(data)
		if err == nil {
			lab.True(t, request.Type != "", "a request without a type was taken")
			return
		}
		var worded *chat.Error
		lab.True(t, errors.As(err, &worded), "the error is not worded for the client: %v", err)
	})
}
