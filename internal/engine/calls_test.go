package engine_test

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/engine"
	"precis/internal/lab"
)

func TestCallsStayApartHoweverAServiceNumbersThem(t *testing.T) {
	piece := func(index, id, name, arguments string) string {
		if index != "" {
			index = `"index":` + index + ","
		}
		return fmt.Sprintf(`{"tool_calls":[{%s"id":%q,"function":{"name":%q,"arguments":%q}}]}`, index, id, name, arguments)
	}
	const x, y, one, two = `{"x":`, `{"y":`, "1}", "2}"
	for name, deltas := range map[string][]string{
		"all 0": {piece("0", "a", "f", x), piece("0", "", "", one), piece("0", "b", "g", y), piece("0", "", "", two)},
		"all 0, with the id repeated": {
			piece("0", "a", "f", x), piece("0", "a", "", one), piece("0", "b", "g", y), piece("0", "b", "g", two),
		},
		"all 0, in turns": {
			piece("0", "a", "f", x), piece("0", "b", "g", y), piece("0", "a", "", one), piece("0", "b", "", two),
		},
		"all 0, without ids": {
			piece("0", "", "f", x), piece("0", "", "", one), piece("0", "", "g", ""), piece("0", "", "", y+two),
		},
		"all 0, with one id": {piece("0", "a", "f", x+one), piece("0", "a", "f", ""), piece("0", "a", "g", y+two)},
		"a new id on each piece": {
			piece("0", "a", "f", x), piece("0", "b", "", one), piece("1", "c", "g", y), piece("1", "d", "", two),
		},
		"from 1, with one id": {
			piece("1", "a", "f", x), piece("2", "a", "g", y), piece("1", "", "", one), piece("2", "", "", two),
		},
		"not at all": {piece("", "a", "f", x), piece("", "", "", one), piece("", "b", "g", y), piece("", "", "", two)},
	} {
		t.Run(name, func(t *testing.T) {
			client := hostedClient(t, "/v1", "m", func(w http.ResponseWriter, _ gjson.Result) { stream(w, deltas...) })
			relayed := map[string]string{} // by index, as a client's library gathers them
			reply := lab.Must(client.Complete(t.Context(), engine.Call{Relay: func(event []byte) error {
				for _, call := range gjson.GetBytes(event, "choices.0.delta.tool_calls").Array() {
					relayed[call.Get("index").Raw] += call.Get("function.arguments").Str
				}
				return nil
			}}))(t)
			var calls []string
			for _, call := range reply.Calls {
				calls = append(calls, call.Name+call.Arguments)
			}
			lab.Equal(t, "the calls", strings.Join(calls, " "), `f{"x":1} g{"y":2}`)
			lab.Equal(t, "as relayed", fmt.Sprint(relayed), `map[0:{"x":1} 1:{"y":2}]`)
		})
	}
}

func TestALongThoughtInPiecesTakesLinearWork(t *testing.T) {
	const piece = `{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"and so on "}]}`
	allocated := func(pieces int) uint64 {
		ask := hosted(t, "/v1", "m", func(w http.ResponseWriter, _ gjson.Result) {
			stream(w, slices.Repeat([]string{piece}, pieces)...)
		})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reply := lab.Must(ask(engine.Request{}))(t)
		runtime.ReadMemStats(&after)
		lab.Equal(t, "the thought", gjson.GetBytes(reply.Details, "0.text").Str, strings.Repeat("and so on ", pieces))
		return after.TotalAlloc - before.TotalAlloc
	}
	lab.Below(t, "bytes allocated for four times the pieces", allocated(4000), 8*allocated(1000))
}

func TestEveryCallThatIsRefusedForItsLimitIsSentAgain(t *testing.T) {
	const calls = 2
	var refused, answered sync.WaitGroup
	refused.Add(calls)
	ask := hosted(t, "/v1", "m", func(w http.ResponseWriter, body gjson.Result) {
		if body.Get("max_completion_tokens").Int() == 50 {
			stream(w, fmt.Sprintf(`{"content":%q}`, body.Get("temperature").Raw))
			return
		}
		refused.Done()
		refused.Wait()
		const refusal = `{"error":{"message":"'max_tokens' is not supported. Use 'max_completion_tokens' instead."}}`
		http.Error(w, refusal, http.StatusBadRequest)
	})
	request := engine.Request{
		Options:       engine.Options{"max_tokens": 50, "temperature": 1},
		ClientOptions: []string{"temperature"},
	}
	for range calls {
		answered.Go(func() {
			if reply, err := ask(request); err != nil || reply.Text != "1" {
				t.Errorf("the client's temperature came as %q: %v", reply.Text, err)
			}
		})
	}
	answered.Wait()
}
