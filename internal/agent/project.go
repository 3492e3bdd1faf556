package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"precis/internal/chat"
	"precis/internal/files/attachment"
	"precis/internal/turn"
)

// Move puts conversations, with their sub-agents and side requests, in the project of that name, or in none if it is
// empty. What they and those that they leave have quoted of each other is removed, as by a delete.
func (a *Agent) Move(ctx context.Context, name string, ids ...string) error {
	chosen, err := a.config.Store.Conversations(ctx, ids)
	if err == nil && len(chosen) == 0 {
		_, err = a.config.Store.Conversation(ctx, ids[0]) // for its not_found error
	}
	if err != nil {
		return err
	}
	for _, c := range chosen {
		switch {
		case c.Temporary:
			return chat.Errorf(chat.CodeBadRequest, "A temporary chat is in no project. Start a new chat there.")
		case c.Tier == chat.ProjectFile:
			return chat.Errorf(chat.CodeBadRequest, "A file stays in its project. Add it to the other one.")
		}
	}
	family, err := a.config.Store.Family(ctx, chosen...)
	if err != nil {
		return err
	}
	var project chat.Project
	if name != "" {
		if project, err = a.config.Store.ProjectNamed(ctx, name); err != nil {
			return err
		}
	}
	if err := a.config.Store.Move(ctx, slices.Concat(ids, family.Own), project.ID); err != nil {
		return err
	}
	defer a.sketchSoon()
	return a.unquote()
}

// Exclude sets whether a conversation's message numbered seq, or with 0 all of it, is kept from its project's others.
// What they have quoted of it is removed, as by a delete.
func (a *Agent) Exclude(ctx context.Context, id string, seq int, excluded bool) error {
	about, err := a.config.Store.Conversation(ctx, id)
	if err != nil {
		return err
	}
	ids := []string{id}
	if seq == 0 {
		family, err := a.config.Store.Family(ctx, about)
		if err != nil {
			return err
		}
		ids = append(ids, family.Own...)
	} else if seq, err = a.original(ctx, id, seq); err != nil {
		return err
	}
	for _, id := range ids {
		if err := a.config.Store.Exclude(ctx, id, seq, excluded); err != nil {
			return err
		}
	}
	return a.unquote()
}

// original returns the number by which a chat.Source names a message.
func (a *Agent) original(ctx context.Context, id string, seq int) (int, error) {
	found, err := a.config.Store.Entries(ctx, id, []int{seq})
	if err != nil {
		return 0, err
	}
	if len(found) == 0 || found[0].Message == nil {
		return 0, chat.Errorf(chat.CodeNotFound, "That conversation has no message #%d.", seq)
	}
	return found[0].Original(), nil
}

// unquote is the end of a change that may have left quotations without their source. Like a delete, it does not stop
// with its request, and is retried in the background if it fails.
func (a *Agent) unquote() error { return a.remove(a.ctx, nil, nil) }

// ChangeProject changes the project with that id.
func (a *Agent) ChangeProject(ctx context.Context, id string, change chat.ProjectChange) error {
	return a.config.Store.ChangeProject(ctx, id, change, a.Service())
}

// SwitchMemory turns memory on or off for all conversations.
func (a *Agent) SwitchMemory(ctx context.Context, on bool) error {
	if err := a.config.Defaults.Save(ctx, fmt.Appendf(nil, `{"memory": %t}`, on)); err != nil {
		return err
	}
	if a.Policy(nil).Memory != on {
		return chat.Errorf(chat.CodeBadRequest,
			"This server was started with --memory=%t, which holds until it starts without.", !on)
	}
	a.sketchSoon()
	return nil
}

// Service returns the hosted service that chats go to, or "".
func (a *Agent) Service() string { return a.config.Builder.Service(turn.Job{}) }

// AddFiles gives the project with that id files, if they can all be read. Each replaces any of the same name.
func (a *Agent) AddFiles(ctx context.Context, id string, files []attachment.File) error {
	if len(files) == 0 {
		return nil
	}
	there, err := a.config.Store.Files(ctx, id)
	if err != nil {
		return err
	}
	var replaced []string
	for _, old := range there {
		if slices.ContainsFunc(files, func(file attachment.File) bool { return titleOf(file) == old.Title }) {
			replaced = append(replaced, old.ID)
		}
	}
	if count := len(there) - len(replaced) + len(files); count > chat.MaxProjectFiles {
		return chat.Errorf(chat.CodeTooLarge,
			"A project may have %d files, and this would have %d. Delete some first.", chat.MaxProjectFiles, count)
	}
	messages, err := attachment.ReadTexts(ctx, files)
	if err != nil {
		return err
	}
	for i, m := range messages {
		if err := a.config.Store.AddFile(ctx, id, titleOf(files[i]), m, a.Service()); err != nil {
			return err
		}
	}
	a.sketchSoon()
	if replaced == nil {
		return nil
	}
	return a.Delete(ctx, replaced...)
}

func titleOf(file attachment.File) string {
	const longest = 120 // characters
	return cmp.Or(chat.Line(file.Name, longest), "file")
}

// DeleteProject deletes a project with its instructions, rules and files. Its conversations are then in none.
func (a *Agent) DeleteProject(ctx context.Context, id string) error {
	files, err := a.config.Store.Files(ctx, id)
	if err != nil {
		return err
	}
	if err := a.config.Store.DeleteProject(ctx, id); err != nil {
		return err
	}
	visible := []string{id} // no conversation has it, but with anything to purge, the project's own words are erased too
	for _, file := range files {
		visible = append(visible, file.ID)
	}
	return a.remove(a.ctx, visible, nil)
}

// sketchSoon starts sketchAll, unless the agent is closed.
func (a *Agent) sketchSoon() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed() {
		a.running.Go(a.sketchAll)
	}
}

// sketchAll readies the conversations that have come into projects for being searched.
func (a *Agent) sketchAll() {
	memory := a.config.Builder.Memory
	if defaults, _ := a.config.Defaults.Policy(); memory == nil || !defaults.Memory {
		return
	}
	a.sketching.Lock()
	defer a.sketching.Unlock()
	memory.SketchAll(a.ctx)
}
