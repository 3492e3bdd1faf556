package tool

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// reference matches ${NAME}, ${env:NAME} and ${input:id}, each with an optional :-default that may hold another.
// Whatever else starts with a dollar may be meant for a shell, and stays.
var reference = regexp.MustCompile(
	`\$\{(?:(env|input|config|command):(\w[\w.-]*)|([A-Za-z_]\w*|/))(:-(?:[^{}]|\{[^{}]*\})*)?\}`)

// variables expands the references in one server's entry, and collects what went wrong.
type variables struct {
	project string // the folder, if one is known
	inputs  []mcpInput

	secrets  []string // the values that came from the environment
	problems []string // why the server cannot be started
	unset    []string // variables that were left in its arguments
}

func (v *variables) expandAll(written map[string]scalar) map[string]string {
	filled := map[string]string{}
	for name, value := range written {
		filled[name] = v.expand(string(value))
	}
	return filled
}

// expand replaces each reference in text. Values are not expanded again.
func (v *variables) expand(text string) string { return reference.ReplaceAllStringFunc(text, v.value) }

// expandArgument is expand, but leaves an unset ${NAME} as it is, for a shell or mcp-remote to expand.
func (v *variables) expandArgument(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		name := written[len("${") : len(written)-len("}")]
		_, isSet := os.LookupEnv(name)
		if _, isBuiltIn := v.builtIn(name); isSet || isBuiltIn || strings.Contains(name, ":") {
			return v.value(written)
		}
		if _, isGiven := env[name]; !isGiven {
			v.unset = append(v.unset, name)
		}
		return written
	})
}

func (v *variables) value(written string) string {
	parts := reference.FindStringSubmatch(written)
	source, name := parts[1], parts[2]+parts[3]
	value, advice := v.lookUp(source, name)
	if fallback, has := strings.CutPrefix(parts[4], ":-"); has && value == "" {
		return v.expand(fallback)
	}
	if advice != "" {
		v.problems = append(v.problems, advice)
	}
	return value
}

// lookUp returns a variable's value or, if it has none, advice for the user.
func (v *variables) lookUp(source, name string) (value, advice string) {
	switch source {
	case "input":
		return v.input(name)
	case "config", "command":
		return "", fmt.Sprintf("only VS Code knows ${%s:%s}, so write its value instead", source, name)
	}
	if value, isBuiltIn := v.builtIn(name); isBuiltIn && source == "" {
		if value == "" {
			return "", fmt.Sprintf("${%s} is not known, so give --workspace or write the folder instead", name)
		}
		return value, ""
	}
	return v.environment(name)
}

func (v *variables) environment(name string) (value, advice string) {
	value, isSet := os.LookupEnv(name)
	if !isSet {
		return "", fmt.Sprintf("the variable %s is not set, so set it and start Précis again", name)
	}
	v.secrets = append(v.secrets, value)
	return value, ""
}

// builtIn returns the variables that VS Code and Cursor have of their own.
func (v *variables) builtIn(name string) (value string, isBuiltIn bool) {
	switch name {
	case "workspaceFolder", "workspaceFolderBasename":
		if v.project == "" {
			return "", true
		}
		folder, _ := filepath.Abs(v.project)
		if name == "workspaceFolderBasename" {
			return filepath.Base(folder), true
		}
		return folder, true
	case "userHome":
		home, _ := os.UserHomeDir()
		return home, true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	}
	return "", false
}

var inputName = strings.NewReplacer("-", "_", ".", "_")

// input takes from the environment what VS Code would ask for: ${input:api-key} is API_KEY.
func (v *variables) input(id string) (value, advice string) {
	value, advice = v.environment(strings.ToUpper(inputName.Replace(id)))
	if advice == "" {
		return value, ""
	}
	for _, input := range v.inputs {
		if input.ID == id && input.Default != "" {
			return string(input.Default), ""
		}
	}
	return "", fmt.Sprintf("for ${input:%s}, %s", id, advice)
}
