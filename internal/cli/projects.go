package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"precis/internal/chat"
	"precis/internal/cli/terminal"
	"precis/internal/live/frame"
)

const projectsHelp = `Lists the projects of a running server, after making one change if asked to.
The conversations of a project remember one another.

  precis projects create NAME
  precis projects rename NAME NEW
  precis projects delete NAME       its conversations stay, in no project
  precis projects move NAME ID…     with "" as the name, to no project
  precis projects exclude ID…       the others no longer remember these
  precis projects include ID…`

var errProjectsUsage = errors.New("those arguments name no change; see precis projects --help")

func projectsCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "projects [CHANGE]", Short: "List and change projects", Long: projectsHelp}
	c := &terminal.Chat{Out: std.out, Err: std.err}
	addServerFlags(cmd.Flags(), c)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		requests, err := projectRequests(args)
		if err != nil {
			return err
		}
		if c.Server, err = chatServer(c.Server); err != nil {
			return err
		}
		return c.ChangeProjects(cmd.Context(), requests)
	}
	return cmd
}

func projectRequests(args []string) ([]frame.Request, error) {
	if len(args) == 0 || len(args) == 1 && args[0] == "list" {
		return nil, nil
	}
	switch change, rest := args[0], args[1:]; {
	case change == "create" && len(rest) == 1:
		return []frame.Request{{Type: frame.SaveProject, Project: rest[0]}}, nil
	case change == "rename" && len(rest) == 2:
		renaming := chat.ProjectChange{Name: &rest[1]}
		return []frame.Request{{Type: frame.SaveProject, Project: rest[0], ProjectChange: renaming}}, nil
	case change == "delete" && len(rest) == 1:
		return []frame.Request{{Type: frame.RemoveProject, Project: rest[0]}}, nil
	case change == "move" && len(rest) > 1:
		return forEach(frame.Request{Type: frame.Move, Project: rest[0]}, rest[1:]), nil
	case (change == "exclude" || change == "include") && len(rest) > 0:
		return forEach(frame.Request{Type: frame.Action(change)}, rest), nil
	}
	return nil, errProjectsUsage
}

func forEach(request frame.Request, ids []string) (requests []frame.Request) {
	for _, request.Conversation = range ids {
		requests = append(requests, request)
	}
	return requests
}
