package harness

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/testing/simprovider/cloud"
)

// Getenv returns a variable of the directory's environment.
func (d *Dir) Getenv(name string) string {
	for _, entry := range slices.Backward(d.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Cloud is what the simulated providers act on when they run in this directory.
func (d *Dir) Cloud() cloud.Cloud { return cloud.Cloud{Dir: d.Getenv(cloud.Variable)} }

func scriptSim(name string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		usage(ts, negated, name+" ARGUMENT...")
		output, err := simCommand(cloud.Cloud{Dir: ts.Getenv(cloud.Variable)}, name, args)
		ts.Check(err)
		fmt.Fprint(ts.Stdout(), output)
	}
}

// simCommand runs fault, objects or sim, and returns what it prints.
func simCommand(c cloud.Cloud, name string, args []string) (string, error) {
	switch first := strings.Join(args[:min(1, len(args))], ""); {
	case name == "fault" && first == "clear":
		return "", c.ClearFaults()
	case name == "fault":
		fault, err := cloud.ParseFault(args...)
		if err != nil {
			return "", err
		}
		return "", c.AddFault(fault)
	case name == "objects":
		listing, err := listObjects(c)
		if count := strconv.Itoa(strings.Count(listing, "\n")); err == nil && first != "" && first != count {
			err = fmt.Errorf("the cloud has %s objects, want %s:\n%s", count, first, listing)
		}
		return listing, err
	case first == "put" && len(args) >= 3:
		object := cloud.Object{Type: args[1], ID: args[2], Name: args[2], Size: 1}
		if err := setFields(&object, args[3:]); err != nil {
			return "", err
		}
		_, err := c.Insert(object)
		return "", err
	case first == "change" && len(args) >= 4:
		var fieldErr error
		_, err := c.Change(args[1], args[2], func(object *cloud.Object) { fieldErr = setFields(object, args[3:]) })
		return "", errors.Join(err, fieldErr)
	case first == "remove" && len(args) == 3:
		return "", c.Remove(args[1], args[2])
	case first == "calls":
		return listCalls(c, args[1:])
	case first == "forget-calls":
		return "", c.ClearCalls()
	case first == "await" && len(args) == 3:
		return "", awaitCalls(c, args[1], args[2])
	}
	return "", errors.New("usage: sim put|change TYPE ID [FIELD=VALUE...], sim remove TYPE ID, sim calls [OP...], sim forget-calls, sim await OP COUNT")
}

func setFields(object *cloud.Object, pairs []string) error {
	fields := map[string]*string{
		"name": &object.Name, "zone": &object.Zone, "region": &object.Region,
		"value": &object.Value, "parent": &object.Parent, "secret": &object.Secret,
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if size, err := strconv.ParseInt(value, 10, 64); name == "size" && err == nil {
			object.Size = size
			continue
		}
		if pair == "tags=" {
			object.Tags = nil
			continue
		}
		if fields[name] == nil {
			return fmt.Errorf("an object has no field %q to set", name)
		}
		*fields[name] = value
	}
	return nil
}

func listObjects(c cloud.Cloud) (string, error) {
	objects, err := c.Objects()
	var text strings.Builder
	for _, object := range objects {
		fmt.Fprintf(&text, "%s %s value=%q\n", object.Type, object.ID, object.Value)
	}
	return text.String(), err
}

func listCalls(c cloud.Cloud, ops []string) (string, error) {
	calls, err := c.Calls()
	var text strings.Builder
	for _, call := range calls {
		if len(ops) == 0 || slices.Contains(ops, string(call.Op)) {
			fmt.Fprintln(&text, call)
		}
	}
	return text.String(), err
}

func awaitCalls(c cloud.Cloud, op, count string) error {
	want, err := strconv.Atoi(count)
	for deadline := time.Now().Add(patience); err == nil; time.Sleep(5 * time.Millisecond) {
		var calls string
		if calls, err = listCalls(c, []string{op}); strings.Count(calls, "begin "+op) >= want {
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %d calls to %s:\n%s", want, op, calls)
		}
	}
	return err
}
