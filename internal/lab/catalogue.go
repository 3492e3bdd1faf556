package lab

import (
	"fmt"
	"strings"
)

// Function returns a tool in OpenAI's shape.
func Function(name, description string, parameters any) map[string]any {
	function := map[string]any{"name": name, "description": description, "parameters": parameters}
	return map[string]any{"type": "function", "function": function}
}

// Catalogue returns so many tools, such as water_fern, each of which wants a whole number named "shelf".
func Catalogue(n int) (tools []map[string]any) {
	verbs := strings.Fields("water prune repot measure")
	plants := strings.Fields(
		"fern cactus orchid bamboo tulip basil lemon clover aloe lotus myrtle peony sorrel thyme yucca")
	shelf := map[string]any{"type": "integer", "description": "Where it stands, counted from the door."}
	parameters := map[string]any{"type": "object", "properties": map[string]any{"shelf": shelf}}
	parameters["required"] = []string{"shelf"}
	for i := range n {
		verb, plant := verbs[i%len(verbs)], plants[i/len(verbs)%len(plants)]
		if round := i / (len(verbs) * len(plants)); round > 0 {
			plant += fmt.Sprint(round)
		}
		description := fmt.Sprintf("Have the gardener %s the %s. Never do it twice a day.", verb, plant)
		tools = append(tools, Function(verb+"_"+plant, description, parameters))
	}
	return tools
}
