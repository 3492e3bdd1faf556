package tool

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// shortestSecret is in bytes. Hiding shorter values, such as a switch or the path /mcp, would only spoil messages.
const shortestSecret = 6

// discreet returns err without whatever may be a key. HTTP's errors quote the address, and a server's may quote more.
func (s *MCPServer) discreet(err error) error {
	secrets := s.possibleSecrets()
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may hold another
	text := err.Error()
	for _, secret := range secrets {
		if len(secret) < shortestSecret {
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
		if secret.MatchString(name + "=") {
			secrets = append(secrets, value)
		}
	}
	address, err := url.Parse(s.URL)
	if err != nil {
		return append(secrets, s.URL)
	}
	return append(secrets, address.User.Username(), address.EscapedPath(), address.RawQuery)
}
