package settings

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/lab"
	"precis/internal/store"
)

func openStore(t *testing.T) *store.Store {
	database := lab.Must(store.Open(t.Context(), t.TempDir()))(t)
	t.Cleanup(func() { lab.OK(t, database.Close()) })
	return database
}

// server returns the defaults of one of the servers of a database.
func server(t *testing.T, database Store, flags string) *Defaults {
	return lab.Must(LoadDefaults(t.Context(), database, window.Default(), []byte(flags)))(t)
}

func policyOf(d *Defaults) window.Policy {
	policy, _ := d.Policy()
	return policy
}

func keep(n int) json.RawMessage { return fmt.Appendf(nil, `{"keep": %d}`, n) }

func TestEachLayerOutranksThoseBeforeIt(t *testing.T) {
	layers := Layers{Base: window.Default()}
	kept := func() int { return lab.Must(layers.Policy())(t).Keep }
	lab.Equal(t, "built in", kept(), window.Default().Keep)
	layers.Saved = []byte(`{"keep": 11, "tail": 40}`)
	lab.Equal(t, "saved", kept(), 11)
	layers.Flags = keep(12)
	lab.Equal(t, "a flag", kept(), 12)
	layers.Conversation = chat.Extend(nil, chat.Entry{Kind: chat.KindSettings, Settings: keep(13)})
	lab.Equal(t, "the conversation's", kept(), 13)
	layers.Request = keep(14)
	lab.Equal(t, "the request's", kept(), 14)
	lab.Equal(t, "what only the weakest sets", lab.Must(layers.Policy())(t).Tail, 40)
}

func TestASavedDefaultOutranksNoServersFlag(t *testing.T) {
	database := openStore(t)
	flagged := server(t, database, `{"keep": 2}`)
	plain := server(t, database, `{}`)

	lab.OK(t, plain.Save(t.Context(), []byte(`{"keep": 9, "tail": 40}`)))
	lab.OK(t, flagged.Refresh(t.Context()))
	lab.Equal(t, "without the flag", policyOf(plain).Keep, 9)
	lab.Equal(t, "after another server saved", policyOf(flagged).Keep, 2)
	lab.Equal(t, "the setting that has no flag", policyOf(flagged).Tail, 40)

	lab.OK(t, flagged.Save(t.Context(), keep(7)))
	lab.Equal(t, "after it saved", policyOf(flagged).Keep, 2)
	lab.Equal(t, "once started without the flag", policyOf(server(t, database, ``)).Keep, 7)
}

func TestServersThatSaveInTurnKeepEachOthersDefaults(t *testing.T) {
	database := openStore(t)
	first := server(t, database, ``)
	second := server(t, database, ``)
	lab.OK(t, first.Save(t.Context(), []byte(`{"keep": 9, "maskable": {"bash": false}}`)))
	lab.OK(t, second.Save(t.Context(), []byte(`{"maskable": {"grep": false}}`)))
	policy := policyOf(second)
	lab.Equal(t, "keep", policy.Keep, 9)
	for _, tool := range []string{"bash", "grep", "list_files"} {
		lab.Equal(t, tool, policy.Masks(tool), false)
	}
}

func TestOddChangesAreSavedAsTheyAreApplied(t *testing.T) {
	database := openStore(t)
	defaults := server(t, database, ``)
	for _, changes := range []string{`{"keep": 1}`, `{"KEEP": 2}`, `{"keep": null}`, `null`} {
		lab.OK(t, defaults.Save(t.Context(), []byte(changes)))
	}
	lab.Fails(t, defaults.Save(t.Context(), keep(-1)), "keep is -1")
	lab.Equal(t, "keep", policyOf(server(t, database, ``)).Keep, 2)
}

func TestOverruledNamesWhatAFlagSetsOtherwise(t *testing.T) {
	defaults := server(t, openStore(t), `{"keep": 2, "tail": 30, "maskable": {"bash": false}}`)
	for changes, want := range map[string]string{
		`{"keep": 9, "tail": 30, "clip": 10}`: "keep",
		`{"maskable": {"grep": true}}`:        "",
		`{"maskable": {"bash": true}}`:        "maskable",
	} {
		lab.Equal(t, changes, strings.Join(defaults.Overruled([]byte(changes)), ","), want)
	}
}

func TestASetupChangesOnlyWhatIsGiven(t *testing.T) {
	before := chat.Setup{System: "Be brief.", Model: "small", Sampling: map[string]float64{"top_k": 5}}
	after := lab.Must(ChangeSetup(before, []byte(`{"model": "", "sampling": {"temperature": 0.5}}`)))(t)
	lab.Equal(t, "the system prompt", after.System, "Be brief.")
	lab.Equal(t, "the model", after.Model, "")
	lab.Equal(t, "the sampling", fmt.Sprint(after.Sampling), "map[temperature:0.5]")
	lab.Equal(t, "the old sampling", fmt.Sprint(before.Sampling), "map[top_k:5]")

	_, err := ChangeSetup(before, []byte(`{"sampling": {"heat": 1}}`))
	lab.Fails(t, err, `"heat"`, "temperature")
}

func TestPresetsAreSavedAndRemovedByName(t *testing.T) {
	presets := Presets{Store: openStore(t)}
	lab.OK(t, presets.Save(t.Context(), "French", []byte(`{"system": "En français."}`)))
	lab.Fails(t, presets.Save(t.Context(), " ", []byte(`{}`)), "no name")
	lab.Equal(t, "the preset", string(lab.Must(presets.All(t.Context()))(t)["French"]), `{"system":"En français."}`)
	lab.OK(t, presets.Remove(t.Context(), "French"))
	lab.Equal(t, "presets left", len(lab.Must(presets.All(t.Context()))(t)), 0)
}
