package memory

import (
	"bytes"
	"context"
	"encoding/gob"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/store"
)

// Sketch stores the sketch of a conversation that has just been imported with this log, if it is in a project.
func Sketch(ctx context.Context, database *store.Store, id string, log []chat.Entry) error {
	member, err := database.Member(ctx, id)
	if member.ID == "" || !member.IsAsImported() {
		return err
	}
	return save(ctx, database, member, recall.NewSketcher(log).Sketch())
}

func save(ctx context.Context, database *store.Store, member store.Member, sketch *recall.Sketch) error {
	var stored bytes.Buffer
	if err := gob.NewEncoder(&stored).Encode(sketch); err != nil {
		return err
	}
	return database.SetSketch(ctx, member, stored.Bytes())
}

func decode(stored []byte) (*recall.Sketch, error) {
	sketch := new(recall.Sketch)
	return sketch, gob.NewDecoder(bytes.NewReader(stored)).Decode(sketch)
}
