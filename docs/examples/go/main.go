// Asks Précis one question: go run ./docs/examples/go ws://127.0.0.1:7732/api/ws "Hello."
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

func main() {
	ctx := context.Background()
	conn, _, err := websocket.Dial(ctx, os.Args[1], nil)
	if err != nil {
		log.Fatal(err)
	}
	conn.SetReadLimit(-1)
	err = wsjson.Write(ctx, conn, map[string]string{"type": "open"})
	for err == nil {
		var frame struct{ Type, Text, State string }
		switch err = wsjson.Read(ctx, conn, &frame); {
		case frame.Type == "opened":
			err = wsjson.Write(ctx, conn, map[string]string{"type": "send", "text": os.Args[2]})
		case frame.Type == "delta", frame.Type == "error":
			fmt.Print(frame.Text)
		case frame.Type == "status" && frame.State == "idle":
			return
		}
	}
	log.Fatal(err)
}
