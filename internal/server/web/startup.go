package web

import (
	"cmp"
	"encoding/json"
	"net/http"

	"precis/internal/chat"
	"precis/internal/engine/startup"
	"precis/views"
)

// maxChoice limits the bytes of an answer to a startup question, which holds a URL and a model's name.
const maxChoice = 8192

// startupReport is the API's account of starting the engine that Précis manages.
type startupReport struct {
	Starting bool             `json:"starting"`
	Text     string           `json:"text"`
	Done     int64            `json:"done"`
	Total    int64            `json:"total"`
	Seconds  int              `json:"seconds"`
	Notes    []string         `json:"notes"`
	Choices  []startup.Choice `json:"choices"`
	HTML     string           `json:"html"`
}

func (s *Server) showStartup(w http.ResponseWriter, _ *http.Request) error {
	state := s.Startup.State()
	writeJSON(w, http.StatusOK, startupReport{
		Starting: state.Starting,
		Text:     cmp.Or(state.Ready, state.Failure, state.Question, state.Details[state.Step]),
		Done:     state.Progress.Done,
		Total:    state.Progress.Total,
		Seconds:  int(state.Progress.Left.Seconds()),
		Notes:    orEmpty(state.Notes),
		Choices:  orEmpty(state.Choices),
		HTML:     views.String(views.Startup(state)),
	})
	return nil
}

func (s *Server) answerStartup(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Choice string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxChoice)).Decode(&body); err != nil {
		return chat.Errorf(chat.CodeBadRequest, `Send JSON that names the choice, such as {"choice": "retry"}.`)
	}
	if err := s.Startup.Answer(body.Choice); err != nil {
		return chat.Errorf(chat.CodeBadRequest, "%s", err)
	}
	return s.showStartup(w, r)
}

// submitStartup takes the answer of a browser without JavaScript.
func (s *Server) submitStartup(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxChoice)
	_ = s.Startup.Answer(r.PostFormValue("choice")) // if the answer comes late, the page shows how things stand
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}
