package document

import (
	"path"
	"strings"
)

// relation leads from a part of an Office Open XML file to another, or to an address outside.
type relation struct{ id, kind, target string }

type relations []relation

func (o *office) relations(part string) (all relations) {
	folder, file := path.Split(part)
	list := folder + "_rels/" + file + ".rels"
	if !o.has(list) {
		return nil
	}
	for _, listed := range o.part(list).ChildElements() {
		target := attribute(listed, "Target")
		if attribute(listed, "TargetMode") != "External" {
			if !path.IsAbs(target) {
				target = path.Join(folder, target)
			}
			target = strings.TrimPrefix(target, "/")
		}
		all = append(all, relation{attribute(listed, "Id"), path.Base(attribute(listed, "Type")), target})
	}
	return all
}

func (all relations) ofKind(kind string) (targets []string) {
	for _, r := range all {
		if r.kind == kind {
			targets = append(targets, r.target)
		}
	}
	return targets
}

func (all relations) byID() map[string]string {
	targets := map[string]string{}
	for _, r := range all {
		targets[r.id] = r.target
	}
	delete(targets, "") // an element without a relation leads nowhere
	return targets
}
