package eval

import (
	"fmt"
	"strings"
)

// editJob is edits to several files. What each must be changed to is only in the first file.
var editJob = Job{
	Name:  "edit",
	tools: schemas(readTool, editTool),
	filler: filler{
		starts: []string{
			"# The log level", "# The retry limit", "# The cache size", "# The idle timeout", "# The worker count",
			"# The upload folder", "# The health check", "# The time zone",
		},
		ends: []string{
			"is left at its default.", "comes from the environment.", "is read once, at the start.",
			"is the same as in staging.", "may be set on the command line.", "is explained in the runbook.",
		},
	},
	script: edit,
}

var services = strings.Fields(`billing mailer gateway reports uploads catalog metrics accounts archive scheduler`)

func edit(p *play) {
	const (
		count = 6
		shown = 3 // files
	)
	chosen := p.some(services, count)
	before, after := map[string]string{}, map[string]string{}
	var ports []string
	plan := "New ports"
	for _, service := range chosen {
		before[service], after[service] = p.value("number"), p.value("number")
		ports = append(ports, before[service], after[service])
		plan += fmt.Sprintf("\n%s: port = %s", fileOf(service), after[service])
		p.files[fileOf(service)] = "[" + service + "]\n" + p.pad("port = "+before[service])
	}
	p.files["plan.txt"] = plan

	p.user("Our services are moving to new ports. plan.txt lists their files, each with its new port. Take one " +
		"file at a time: read it with read_file, then change its port with edit_file. " +
		"Say nothing until all of them are done.")
	p.show(readTool.call("plan.txt"))
	for left := chosen; len(left) > 0; {
		isShown := count-len(left) < shown
		var service string
		service, left = p.readOne(left, isShown)
		change := editTool.call(fileOf(service), "port = "+before[service], "port = "+after[service])
		if isShown {
			p.show(change)
		} else {
			p.call(Check{Name: "the file has its new port", IsResult: true}, change)
		}
	}
	p.assistant("All the ports are changed.")
	p.user(fmt.Sprintf("I may have to undo one. What was the old port in %s? Give only that number.", fileOf(chosen[0])))
	p.answer("what the first file had", before[chosen[0]], ports)
}
