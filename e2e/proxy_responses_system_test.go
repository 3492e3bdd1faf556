package e2e

import (
	"testing"

	"precis/internal/lab"
)

func TestAResponseThatIsContinuedByItsIDHasItsOwnSystemMessages(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).echo()
	history := []object{saying("user", "Start.")}
	for _, system := range []string{"The first.", "The second.", "", "The first."} {
		input := history
		if system != "" {
			input = append([]object{saying("developer", system)}, history...)
		}
		response, _ := s.answered(responsesRoute, object{"input": input})
		sent := s.lastStep().Text()
		s.answered(responsesRoute, object{"previous_response_id": response.Get("id").Str, "input": "And?"})
		reply := response.Get("output.0.content.0.text").Str
		lab.Equal(t, "the prompt", s.lastStep().Text(), sent+reply+"\nAnd?\n")
		history = append(history, saying("assistant", reply), saying("user", "More after "+reply))
	}
}
