package tool

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// minSecretLength is in bytes. Redacting shorter values, such as "true" or the path /mcp, would only garble messages.
const minSecretLength = 6

// redact removes possible secrets from err. HTTP errors quote the URL, and a server's error may quote anything.
func (s *MCPServer) redact(err error) error {
	if text := s.redactText(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}

func (s *MCPServer) redactText(text string) string {
	secrets := s.possibleSecrets()
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	for _, secret := range secrets {
		if len(secret) < minSecretLength {
			break
		}
		quoted := strings.Trim(strconv.Quote(secret), `"`)
		for _, form := range []string{secret, quoted, url.PathEscape(secret), url.QueryEscape(secret)} {
			text = strings.ReplaceAll(text, form, "…")
		}
	}
	return text
}

func (s *MCPServer) possibleSecrets() []string {
	secrets := slices.Clone(s.secrets)
	for _, value := range s.Headers {
		_, afterScheme, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, afterScheme)
	}
	secrets = append(secrets, secretsIn(s.URL)...)
	secrets = append(secrets, secretsInArguments(s.Args)...)
	for name, value := range s.Env {
		secrets = append(secrets, secretsIn(value)...)
		if secretVariable.MatchString(name + "=") {
			secrets = append(secrets, value)
		}
	}
	address, err := url.Parse(s.URL)
	if err != nil {
		return append(secrets, s.URL)
	}
	return append(secrets, address.User.Username(), address.EscapedPath(), address.RawQuery)
}

var (
	// secretFlag matches a flag such as --api-key, whose value is the next argument.
	secretFlag = regexp.MustCompile(`(?i)^--?[\w-]*` + secretWords + `[\w-]*$`)
	// secretPart matches the password in a URL, or the value in --token=…, ?api_key=… or "Authorization: Bearer …".
	secretPart = regexp.MustCompile(
		`(?i)://[^/:@\s]*:([^/\s]+)@|(?:` + secretWords + `|AUTHORIZATION)[\w-]*[=:] *(?:(?:Bearer|Basic) +)?([^\s&]+)`)
)

// secretsInArguments returns the keys that are written out on a command line, which a server may well repeat.
func secretsInArguments(args []string) []string {
	var secrets []string
	for i, arg := range args {
		secrets = append(secrets, secretsIn(arg)...)
		if i > 0 && secretFlag.MatchString(args[i-1]) {
			secrets = append(secrets, arg)
		}
	}
	return secrets
}

func secretsIn(text string) []string {
	var secrets []string
	for _, match := range secretPart.FindAllStringSubmatch(text, -1) {
		secrets = append(secrets, match[1:]...)
	}
	return secrets
}
