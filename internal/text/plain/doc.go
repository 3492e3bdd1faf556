// Package plain turns the bytes of a text file into UTF-8, and makes text safe to print in a terminal.
package plain
