// Package terminal lets a plugin's children ask questions on the terminal.
//
// A plugin has a process group of its own, so that neither Ctrl-C nor a hang-up
// cuts its work short, and so that all its children can be killed. But the system
// stops a group that reads the terminal without being in its foreground. So, as a
// shell does for its jobs, this package puts the group there when it has been
// stopped, and takes the terminal back when the calls that were waiting have ended.
package terminal
