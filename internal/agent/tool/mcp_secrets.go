package tool

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// minSecretLength is in bytes. Redacting shorter values, such as "true" or the path /mcp, would only garble messages.
const minSecretLength = 6

// redact removes possible secrets from err. HTTP errors quote the URL, and a server's error may quote anything.
func (s *MCPServer) redact(err error) error {
	secrets := s.possibleSecrets()
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	text := err.Error()
	for _, secret := range secrets {
		if len(secret) < minSecretLength {
			break
		}
		quoted := strings.Trim(strconv.Quote(secret), `"`)
		for _, form := range []string{secret, quoted, url.PathEscape(secret), url.QueryEscape(secret)} {
			text = strings.ReplaceAll(text, form, "…")
		}
	}
	if text == err.Error() {
		return err
	}
	return errors.New(text)
}

func (s *MCPServer) possibleSecrets() []string {
	secrets := slices.Clone(s.secrets)
	for _, value := range s.Headers {
		_, afterScheme, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, afterScheme)
	}
	for name, value := range s.Env {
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
