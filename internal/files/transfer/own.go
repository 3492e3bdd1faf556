package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/store"
)

const (
	formatName    = "precis"
	formatVersion = 2
)

// exportFile is our format: the whole log, so that nothing is lost and the view is the same.
type exportFile struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	exportedLog
	Project *chat.Project   `json:"project,omitempty"`
	IsFile  bool            `json:"file,omitempty"`    // it is one of that project's files
	Session string          `json:"session,omitempty"` // of a run that has others under it
	Under   []exportedChild `json:"under,omitempty"`
}

type exportedLog struct {
	Conversation chat.Conversation `json:"conversation"`
	Entries      []chat.Entry      `json:"entries"`
}

// exportedChild is a run's sub-agent or side request.
type exportedChild struct {
	Tier chat.Tier `json:"tier"`
	exportedLog
}

func (c *Conversation) export() exportFile {
	file := exportFile{Format: formatName, Version: formatVersion, exportedLog: exportedLog{c.Conversation, c.Log}}
	file.Project, file.IsFile = c.InProject, c.Tier == chat.ProjectFile
	for _, child := range c.Family {
		file.Session = c.Session
		file.Under = append(file.Under, exportedChild{child.Tier, exportedLog{child.Conversation, child.Log}})
	}
	return file
}

func fromPrecis(v gjson.Result) (*Conversation, error) {
	var file exportFile
	if version := v.Get("version").Int(); version > formatVersion {
		return nil, fmt.Errorf("it has format %d, and this Précis knows formats up to %d; use a newer Précis",
			version, formatVersion)
	} else if err := json.Unmarshal([]byte(v.Raw), &file); err != nil {
		return nil, err
	}
	run, err := file.read(file.Version)
	if err != nil {
		return run, err
	}
	if err := file.placeInProject(run); err != nil || len(file.Under) == 0 {
		return run, err
	}
	const longestSession = 200 // bytes; it is indexed
	run.Session = cmp.Or(chat.Head(file.Session, longestSession), run.Origin)
	for i, stored := range file.Under {
		child, err := stored.read(file.Version)
		if err != nil {
			return run, fmt.Errorf("number %d of its sub-agents and side requests cannot be read: %w", i+1, err)
		}
		child.Session, child.Tier = run.Session, chat.SubAgent
		if stored.Tier == chat.OneShot {
			child.Tier = chat.OneShot
		}
		if child.Project == run.Project { // else it was moved, and stays in none
			child.InProject = run.InProject
		}
		run.Family = append(run.Family, child)
	}
	return run, nil
}

func (file *exportFile) placeInProject(c *Conversation) error {
	if file.Project == nil {
		if file.Version <= 1 && !chat.Proxied(c.Log) {
			c.InProject = &general
		}
		return nil
	}
	if file.IsFile {
		c.Tier = chat.ProjectFile
	}
	p := file.Project
	checked, err := chat.Project{}.With(chat.ProjectChange{Name: &p.Name, Instructions: &p.Instructions, Rules: &p.Rules})
	if err != nil {
		return fmt.Errorf("its project cannot be read: %w", err)
	}
	c.InProject = &checked
	return nil
}

var usualID = regexp.MustCompile(`^[a-z0-9]{16}$`)

// read checks a log from an export of the given version, and upgrades it to today's.
func (l exportedLog) read(version int) (*Conversation, error) {
	c := &Conversation{Conversation: l.Conversation, Log: l.Entries}
	for i := range c.Log {
		if err := c.Log[i].Check(i + 1); err != nil {
			return c, fmt.Errorf("its entry %d is damaged: %w", i+1, err)
		}
	}
	if len(c.Log) == 0 {
		return c, errNoMessages
	}
	if !usualID.MatchString(c.ID) {
		c.ID = ""
	}
	c.Origin = originOf(c.Log) // before the upgrade, so that a file which an earlier release imported is recognised
	for i := range c.Log {
		if version <= 1 {
			store.UpgradeReply(&c.Log[i], chat.Proxied(c.Log))
		}
		if setup := c.Log[i].Setup; setup != nil {
			setup.Allowed = nil // a file cannot consent for whoever imports it
		}
	}
	return c, nil
}
