// Package plain turns the bytes of a text file into UTF-8 and back, and makes text safe to print in a terminal.
//
// A file that is not Unicode is ambiguous: its bytes do not say which encoding they are in. For a user's document,
// [Decode] takes the encoding that is named, or else a detector's guess, and reports it so that the caller can tell
// the user. For the program's own inputs, such as settings, [Text] and [Reader] refuse the file.
package plain
