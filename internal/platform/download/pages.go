package download

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"strings"
)

// maxPages ends a list whose links go round in a circle.
const maxPages = 1000

// Pages yields the content of each page of a list, as its Link headers lead from one to the next. An error ends it.
func (f File) Pages(ctx context.Context) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		page := f
		list, _, _ := strings.Cut(f.URL, "?")
		for range maxPages {
			content, header, err := page.read(ctx)
			query := nextQuery(header)
			if !yield(content, err) || err != nil || query == "" {
				return
			}
			// Only the query is taken: a mirror's links may name the original host, which must not get its token.
			page.URL = list + query
		}
		yield(nil, fmt.Errorf("the list goes on for over %d pages", maxPages))
	}
}

var nextLink = regexp.MustCompile(`<[^>?]*(\?[^>]*)>[^<]*\brel="?next\b`)

// nextQuery returns the query of the next page's address, with its question mark, or "" on the last page.
func nextQuery(header http.Header) string {
	link := nextLink.FindStringSubmatch(strings.Join(header.Values("Link"), ","))
	if link == nil {
		return ""
	}
	return link[1]
}
