package lab

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strconv"
)

var picturePart = regexp.MustCompile(`\{"image_url":\{"url":"[^"]*"\},"type":"image_url"\}`)

// See makes the model one that takes pictures, and charges so many tokens for each. Call it before any request.
func (s *Script) See(tokens int) { s.perPicture = tokens }

// blind returns a request that the real engine can take, and what its pictures are to cost.
func (s *Script) blind(body []byte) ([]byte, int) {
	if s.perPicture == 0 {
		return body, 0
	}
	pictures := len(picturePart.FindAllIndex(body, -1))
	body = picturePart.ReplaceAll(body, []byte(`{"text":"","type":"text"}`))
	return partsApart.ReplaceAllFunc(body, joinParts), pictures * s.perPicture
}

var (
	partsApart = regexp.MustCompile(`"content":\[(\{"text":"(?:[^"\\]|\\.)*","type":"text"\},?)+\]`)
	partText   = regexp.MustCompile(`\{"text":"((?:[^"\\]|\\.)*)"`)
)

// joinParts makes one text of a list of them, which the engine would part by line breaks.
func joinParts(content []byte) []byte {
	joined := []byte(`"content":"`)
	for _, part := range partText.FindAllSubmatch(content, -1) {
		joined = append(joined, part[1]...)
	}
	return append(joined, '"')
}

// claimVision changes the engine's /props.
func (s *Script) claimVision(response *http.Response) error {
	if s.perPicture == 0 || response.Request.URL.Path != "/props" {
		return nil
	}
	props, err := io.ReadAll(response.Body)
	props = bytes.Replace(props, []byte(`"vision":false`), []byte(`"vision":true`), 1)
	response.Body = io.NopCloser(bytes.NewReader(props))
	response.Header.Set("Content-Length", strconv.Itoa(len(props)))
	return err
}
