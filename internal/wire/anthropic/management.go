package anthropic

import (
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// The types of edit in context_management.
const (
	clearToolUses = "clear_tool_uses_20250919"
	clearThinking = "clear_thinking_20251015"
	compact       = "compact_20260112"
)

// The API's defaults.
const (
	usualClearTokens   = 100_000
	usualKeptUses      = 3
	usualThinkingTurns = 1
	usualCompactTokens = 150_000
)

// ReadManagement reads a request's context_management.
func ReadManagement(management gjson.Result) (m wire.Management, err error) {
	if management.Type != gjson.Null && !management.IsObject() {
		return m, errors.New("it is not an object")
	}
	for _, edit := range management.Get("edits").Array() {
		switch kind := edit.Get("type").Str; kind {
		case clearToolUses:
			m.Clearing = readClearing(edit)
			if !wire.IsIdle(edit.Get("clear_tool_inputs")) {
				m.Ignored = append(m.Ignored, "clear_tool_inputs")
			}
		case clearThinking:
			m.ThinkingTurns = keptTurns(edit.Get("keep"))
		case compact:
			m.CompactAt = max(valueOf(edit.Get("trigger"), usualCompactTokens), 1)
			m.SummaryPrompt = edit.Get("instructions").Str
			if edit.Get("pause_after_compaction").Bool() {
				m.Ignored = append(m.Ignored, "pause_after_compaction")
			}
		default:
			return m, fmt.Errorf("an edit of the type %s is unknown; use %s, %s or %s",
				wire.Quote(kind), clearToolUses, clearThinking, compact)
		}
	}
	return m, nil
}

func readClearing(edit gjson.Result) *wire.Clearing {
	clearing := &wire.Clearing{
		Keep:    valueOf(edit.Get("keep"), usualKeptUses),
		AtLeast: valueOf(edit.Get("clear_at_least"), 0),
	}
	trigger := edit.Get("trigger")
	if limit := max(valueOf(trigger, usualClearTokens), 1); trigger.Get("type").Str == "tool_uses" {
		clearing.Uses = limit
	} else {
		clearing.Tokens = limit
	}
	for _, tool := range edit.Get("exclude_tools").Array() {
		clearing.Spared = append(clearing.Spared, tool.Str)
	}
	return clearing
}

func keptTurns(keep gjson.Result) int {
	if keep.Str == "all" || keep.Get("type").Str == "all" {
		return 0
	}
	return max(valueOf(keep, usualThinkingTurns), 1)
}

// valueOf reads a quantity, such as {"type": "input_tokens", "value": 30000}.
func valueOf(quantity gjson.Result, usual int) int {
	if value := quantity.Get("value"); value.Exists() {
		return int(value.Int())
	}
	return usual
}

func appliedEdits(cleared *wire.Cleared) wire.Object {
	edits := []wire.Object{}
	if cleared.Turns > 0 {
		edits = append(edits, wire.Object{
			"type":                   clearThinking,
			"cleared_thinking_turns": cleared.Turns,
			"cleared_input_tokens":   cleared.ThinkingTokens,
		})
	}
	if cleared.Uses > 0 {
		edits = append(edits, wire.Object{
			"type":                 clearToolUses,
			"cleared_tool_uses":    cleared.Uses,
			"cleared_input_tokens": cleared.UseTokens,
		})
	}
	return wire.Object{"applied_edits": edits}
}
