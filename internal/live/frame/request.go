package frame

import (
	"encoding/base64"
	"encoding/json"
	"errors"

	"precis/internal/chat"
	"precis/internal/files/attachment"
)

// The limits of a request.
const (
	MaxSize   = 32 << 20 // bytes
	MaxValues = 10_000   // in its JSON, since a decoder takes far more memory for a value than its text does
)

// ErrTooLarge refuses a request of more than MaxSize.
var ErrTooLarge = chat.Errorf(chat.CodeTooLarge,
	"That is larger than the limit of %d MB. Send less at once.", MaxSize>>20)

// Action is the type of a request.
type Action string

// What a client may ask.
const (
	Open  Action = "open"
	Place Action = "place" // says where the next message would go, and so what the gauge is to count

	// These run or steer a turn.
	Send       Action = "send"
	Edit       Action = "edit"
	Regenerate Action = "regenerate"
	Continue   Action = "continue"
	ReadWhole  Action = "read_whole"
	Retry      Action = "retry"
	Stop       Action = "stop"
	Compact    Action = "compact"
	Approve    Action = "approve"
	Setup      Action = "setup"
	Allow      Action = "allow" // lets the conversation go to a hosted service

	// These change what the model sees, and may be dry.
	Pin         Action = "pin"
	Rule        Action = "rule"
	Restore     Action = "restore"
	Undo        Action = "undo"
	Summary     Action = "summary"
	Resummarise Action = "resummarise"

	// These change the conversation in other ways.
	Settings  Action = "settings"
	Switch    Action = "switch"
	Rename    Action = "rename"
	Tag       Action = "tag"
	Temporary Action = "temporary"
	Star      Action = "star"
	Unstar    Action = "unstar"
	Archive   Action = "archive"
	Unarchive Action = "unarchive"
	Delete    Action = "delete"
	Move      Action = "move"
	Exclude   Action = "exclude"
	Include   Action = "include"
	ShareRule Action = "share_rule" // makes it a rule of the project's

	SaveDefaults Action = "save_defaults"

	// These get a Result.
	List         Action = "list"
	Tags         Action = "tags"
	Search       Action = "search"
	Presets      Action = "presets"
	SavePreset   Action = "save_preset"
	RemovePreset Action = "remove_preset"
	Models       Action = "models"
	Import       Action = "import"
	Export       Action = "export"
	Loss         Action = "loss"
	Recall       Action = "recall"
	Rules        Action = "rules"

	// These get the projects as a Result.
	Projects      Action = "projects"
	SaveProject   Action = "save_project"
	RemoveProject Action = "remove_project"
)

// Request is a frame that a client sends. docs/api.md says which fields go with which type.
type Request struct {
	Type         Action            `json:"type"`
	Conversation string            `json:"conversation,omitempty"`
	After        int               `json:"after,omitempty"`
	Key          string            `json:"key,omitempty"`
	Text         string            `json:"text,omitempty"`
	Audit        bool              `json:"audit,omitempty"`
	Attachments  []attachment.File `json:"attachments,omitempty"`
	ID           string            `json:"id,omitempty"`
	Allow        bool              `json:"allow,omitempty"`
	Settings     json.RawMessage   `json:"settings,omitempty"`
	Defaults     bool              `json:"defaults,omitempty"`
	Setup        json.RawMessage   `json:"setup,omitempty"`
	Seq          int               `json:"seq,omitempty"`
	Branch       int               `json:"branch,omitempty"`
	Drop         []int             `json:"drop,omitempty"`
	Dry          bool              `json:"dry,omitempty"`
	Page         int32             `json:"page,omitempty"`
	Archived     bool              `json:"archived,omitempty"`
	Tag          string            `json:"tag,omitempty"`
	Format       string            `json:"format,omitempty"`
	Data         []byte            `json:"data,omitempty"`
	Project      string            `json:"project,omitempty"` // a name
	Source       *chat.Source      `json:"source,omitempty"`
	chat.ProjectChange
}

// ParseRequest reads what a client sent. With an error it returns as much as it could read, so that the refusal can
// carry the request's key.
func ParseRequest(data []byte) (*Request, error) {
	request := new(Request)
	if chat.MoreValues(string(data), MaxValues) {
		return skim(data), chat.Errorf(chat.CodeBadRequest,
			"A frame is a JSON object of at most %s values. Send less at once.", chat.Number(MaxValues))
	}
	err := json.Unmarshal(data, request)
	var wrong *json.UnmarshalTypeError
	switch {
	case errors.As(err, &wrong) && wrong.Field != "":
		return request, chat.Errorf(chat.CodeBadRequest, "The frame's %q cannot be a JSON %s.", wrong.Field, wrong.Value)
	case errors.As(err, new(base64.CorruptInputError)):
		return request, chat.Errorf(chat.CodeBadRequest, `The frame's "data" must be base64.`)
	case err != nil || request.Type == "":
		return skim(data), chat.Errorf(chat.CodeBadRequest,
			`A frame is a JSON object with a type, such as {"type": "open"}.`)
	}
	return request, nil
}
