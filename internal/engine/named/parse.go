package named

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"precis/internal/chat"
)

var errPrices = errors.New("give three numbers, the fresh price above 0 and not under the cached one, " +
	"such as 3,0.3,15; a fourth is the price of writing to the cache")

// ParsePrices reads those of a million fresh, cached and output tokens, and optionally of writing to the cache.
func ParsePrices(value string) (p chat.Prices, _ error) {
	fields := []any{&p.Fresh, &p.Cached, &p.Output, &p.Stored}
	given := strings.Fields(strings.NewReplacer(",", " ", "$", "").Replace(value))
	const required = 3
	if len(given) < required || len(given) > len(fields) {
		return chat.Prices{}, errPrices
	}
	_, err := fmt.Sscan(strings.Join(given, " "), fields[:len(given)]...)
	valid := p.Fresh > 0 && p.Fresh >= p.Cached && p.Cached >= 0 && p.Output >= 0 && p.ForStoring() >= p.Cached
	if err != nil || !valid || math.IsInf(p.Fresh+p.Output+p.Stored, 0) {
		return chat.Prices{}, errPrices
	}
	return p, nil
}

// ParseURL is ParseServerURL that also strips /v1 and a route after it, which people often paste with the address.
func ParseURL(input, setting string) (string, error) {
	address, err := ParseServerURL(input, setting)
	for _, end := range []string{"/chat/completions", "/messages", "/v1"} {
		if strings.Count(address, "/") > len("//") { // so as not to cut a host named v1
			address = strings.TrimSuffix(address, end)
		}
	}
	return address, err
}

// ParseServerURL normalises an address, which may lack its scheme or have a trailing slash.
func ParseServerURL(input, setting string) (string, error) {
	input = strings.TrimSpace(input)
	if !strings.Contains(input, "://") {
		input = "http://" + input
	}
	address, err := url.Parse(input)
	if err != nil || address.Host == "" || !slices.Contains([]string{"http", "https"}, address.Scheme) {
		return "", fmt.Errorf("%s is not a web address; give one such as http://127.0.0.1:8080", setting)
	}
	return strings.TrimRight(address.String(), "/"), nil
}
