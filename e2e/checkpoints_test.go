package e2e

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

// longRules is a system prompt that is worth not reading again.
var longRules = lab.Seed(7).Prose(1200)

func (s *server) rollback(id string) chat.Rollback {
	return s.open(id).opened.last().Basis.Rules.Model.Rollback
}

// readAgain returns the requests after the first for which the engine kept less than so many tokens.
func (s *server) readAgain(kept int) (all []lab.Request) {
	for _, request := range s.Requests(nil)[1:] {
		if request.Prompt-request.Computed < kept {
			all = append(all, request)
		}
	}
	return all
}

func TestAHybridModelKeepsItsOpeningAndJournalAcrossFolds(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.Start(t, lab.Hybrid(t), 6144)).working(10)
	o := s.outsider(longRules, "Mend the build.")
	for step, folds := 0, 0; folds < 3; step++ {
		lab.Below(t, "steps before the third fold", step, 70)
		folds += strings.Count(o.work(1, 250), "compaction")
	}
	lab.Equal(t, "how the engine goes back", s.rollback(o.id()), chat.ToCheckpoint)
	opening := s.Requests(nil)[0].Prompt
	lab.Equal(t, "requests that read the opening again", len(s.readAgain(opening-20)), 0)

	kept := 0
	for _, request := range s.Requests(nil) {
		if request.Computed > 500 {
			kept = request.Prompt - request.Computed
		}
	}
	lab.Above(t, "tokens of the journal that the last fold kept", kept-opening, 100)
}

func TestAFoldIsMadeBeforeSmallStepsPushTheCheckpointOut(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.Start(t, lab.Hybrid(t), 12288)).working(5)
	o := s.outsider(lab.Seed(7).Prose(4000), "Mend the build.")
	lab.Contains(t, o.work(45, 80), "compaction")
	lab.Equal(t, "requests that read the opening again", len(s.readAgain(s.Requests(nil)[0].Prompt-20)), 0)
}

func TestPassingTextCostsAHybridModelOnlyItsOwnTokens(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.Start(t, lab.Hybrid(t), 8192)).working(5)
	o := s.outsider("", "Mend the build.")
	for step := range 10 {
		o.messages[0] = object{"role": "system", "content": fmt.Sprintf("%s\nIt is now 10:%02d.", longRules, step)}
		o.work(1, 80)
	}
	steps := s.Requests(lab.IsStep)
	last := steps[len(steps)-1]
	lab.Contains(t, last.Last(), "It is now 10:09.")
	lab.Below(t, "tokens read again", last.Computed-(last.Prompt-steps[len(steps)-2].Prompt), 30)
}

func TestPlantingReadsNothingTwiceAndIsCounted(t *testing.T) {
	t.Parallel()
	engines := map[chat.Rollback]*lab.Engine{
		chat.Anywhere:     lab.StartTiny(t, lab.Pruned, 4096),
		chat.ToCheckpoint: lab.Start(t, lab.Hybrid(t), 4096),
	}
	for rollback, engine := range engines {
		s := scriptedOn(t, engine).working(5)
		o := s.outsider(longRules, "Mend the build.")
		o.ask()
		lab.Equal(t, "how the engine goes back", s.rollback(o.id()), rollback)
		lab.Equal(t, "tokens read", s.computed(), s.lastStep().Prompt)
		lab.Equal(t, "tokens said to be cached", chat.LastMessage(s.entries(o.id())).Message.Usage.Cached, 0)
	}
}

func TestAnEngineWithoutCheckpointsReadsOnlyWhatAnEditCostsIt(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.Start(t, lab.Hybrid(t), 6144, "--ctx-checkpoints", "0")).working(10)
	told := s.outsider(longRules, "Mend the build.").work(20, 250)
	edits := strings.Count(told, "compaction") + strings.Count(told, "mask")
	lab.Equal(t, "requests that read the opening again", len(s.readAgain(100)), edits)
	for _, request := range s.Requests(nil) {
		lab.AtMost(t, "tokens read for one prompt", request.Computed, request.Prompt)
	}
}

func TestAnEngineThatDropsItsCheckpointsIsFoundOut(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.Start(t, lab.Hybrid(t), 6144, "--ctx-checkpoints", "2")).working(10)
	o := s.outsider(longRules, "Mend the build.")
	o.work(40, 250)
	lab.Equal(t, "how the engine goes back", s.rollback(o.id()), chat.ToStart)
}
