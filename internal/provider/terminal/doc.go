// Package terminal starts plugins so that their children can ask questions on the terminal.
//
// Only the terminal's foreground process group may read it, so a plugin stays in this
// process's group, and gets the terminal's signals with it. Plugins ignore Ctrl-C of their
// own accord, but not a hang-up, which this package makes them ignore.
package terminal
