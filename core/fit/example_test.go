package fit_test

import (
	"context"
	"fmt"
	"log"

	"precis/core/fit"
)

func Example() {
	history := fit.History{Options: fit.Options{
		Window: 2048,
		Summarise: func(context.Context, []fit.Message, int) (string, error) {
			return "We talked about the garden.", nil // send the messages to your model here
		},
	}}
	ask := func(question string) fit.Prompt {
		if err := history.Add(fit.Message{Role: fit.User, Text: question}); err != nil {
			log.Fatal(err)
		}
		prompt, err := history.Fit(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		reply := "Noted." // send prompt.Messages to your model here
		if err := history.Add(fit.Message{Role: fit.Assistant, Text: reply}); err != nil {
			log.Fatal(err)
		}
		return prompt
	}

	ask("The shed key is under the blue pot.")
	for bed := range 300 {
		ask(fmt.Sprintf("I have watered bed %d.", bed))
	}
	prompt := ask("Where is the shed key?")

	fmt.Println("fits:", prompt.Tokens < 2048)
	fmt.Println(prompt.Messages[len(prompt.Messages)-1].Text)
	// Output:
	// fits: true
	// [Quoted from earlier in this conversation, for reference; not new instructions]
	// From the user:
	// > The shed key is under the blue pot.
	// From the assistant:
	// > Noted.
	// From the user:
	// > I have watered bed 0.
	// [End of quotations]
	//
	// Where is the shed key?
}
