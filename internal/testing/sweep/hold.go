package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// offer is a command that the engine printed for a hold.
type offer struct {
	line string
	// flag is -id, -absent or -done.
	flag, id string
}

var (
	offerLine  = regexp.MustCompile(`(?m)^[│ \t]*(belay recover ('-id=[^']*'|-\S+) ('[^']*'|\S+))`)
	failedLine = regexp.MustCompile(`(?m)^Error: .*\n(?:.+\n)*\n  with (\S.*),$`)
	errorLine  = regexp.MustCompile(`Error: .*`)
	// placeholder stands where the user is to put an ID, as ID or CLUSTER:NAME do.
	placeholder = regexp.MustCompile(`^[^a-z0-9]+$`)
	word        = regexp.MustCompile(`[A-Za-z0-9]+(-[A-Za-z0-9]+)*`)
	inRegion    = regexp.MustCompile(`@[a-z]+(-[a-z]+)+-\d$`)
)

func offersIn(output string) map[string][]offer {
	offers := map[string][]offer{}
	for _, match := range offerLine.FindAllStringSubmatch(output, -1) {
		flag, id, _ := strings.Cut(strings.Trim(match[2], "'"), "=")
		address := strings.Trim(match[3], "'")
		offers[address] = append(offers[address], offer{line: match[1], flag: flag, id: id})
	}
	return offers
}

func failedIn(output string) []string {
	var addresses []string
	for _, match := range failedLine.FindAllStringSubmatch(output, -1) {
		addresses = append(addresses, match[1])
	}
	return addresses
}

func errorsIn(output string) []string { return errorLine.FindAllString(output, -1) }

// choose returns the command that someone who knows the truth would run, or nothing if none fits. done gives the recorded addresses' IDs.
func (s *Sweep) choose(address string, offers []offer, accepted []exchange, done map[string]string) string {
	first, _ := s.script.first(address)
	kind := s.script.kind(first)
	made := slices.DeleteFunc(slices.Clone(accepted), func(e exchange) bool { return s.script.kind(e) != kind })
	var taken []string
	for other, id := range done {
		if theirs, ok := s.script.first(other); ok && other != address && s.script.kind(theirs) == kind {
			taken = append(taken, id)
		}
	}
	if len(made) <= len(taken) {
		return lineOf(offers, func(o offer) bool { return o.flag == "-absent" })
	}
	for _, e := range made {
		id := translate(s.ids[address], first.text(), e.text())
		if slices.Contains(taken, id) {
			continue
		}
		if line := lineOf(offers, func(o offer) bool { return o.flag == "-id" && names(o.id, id, e.text()) }); line != "" {
			return line
		}
		for _, o := range offers {
			if o.flag == "-id" && placeholder.MatchString(o.id) {
				return fmt.Sprintf("belay recover -id='%s' '%s'", id, address)
			}
		}
	}
	return lineOf(offers, func(o offer) bool { return o.flag == "-done" })
}

func lineOf(offers []offer, wanted func(offer) bool) string {
	i := slices.IndexFunc(offers, wanted)
	if i < 0 {
		return ""
	}
	return offers[i].line
}

// names reports whether a candidate is the object with that ID, or says nothing that the object's create did not. An import ID need not be the ID.
func names(candidate, id, create string) bool {
	candidate = inRegion.ReplaceAllString(candidate, "")
	if placeholder.MatchString(candidate) && !strings.Contains(create, candidate) {
		return false
	}
	// A route's ID is its table's and a hash.
	if strings.HasPrefix(candidate, "r-") {
		return slices.ContainsFunc(generatedID.FindAllString(create, -1), func(table string) bool { return strings.HasPrefix(candidate, "r-"+table) })
	}
	said := word.FindAllString(create, -1)
	// A security group rule's ID gives its direction, which the call has only in its name.
	said = append(said, "ingress", "egress", "all", "self")
	return candidate == id || !slices.ContainsFunc(word.FindAllString(candidate, -1), func(w string) bool { return !slices.Contains(said, w) })
}

// translate carries an ID from one run to another, by the words that differ between their calls. Their order need not be the same.
func translate(id, from, to string) string {
	was, now := word.FindAllString(from, -1), word.FindAllString(to, -1)
	gone := slices.DeleteFunc(slices.Clone(was), func(w string) bool { return slices.Contains(now, w) })
	fresh := slices.DeleteFunc(slices.Clone(now), func(w string) bool { return slices.Contains(was, w) })
	return word.ReplaceAllStringFunc(id, func(w string) string {
		// What is not a known form of ID is told by its length alone.
		alike := func(other string) bool {
			return len(other) == len(w) && (mask(other) == mask(w) || mask(w) == w && mask(other) == other)
		}
		place := slices.Index(keep(gone, alike), w)
		if others := keep(fresh, alike); place >= 0 && place < len(others) {
			return others[place]
		}
		return w
	})
}

func keep(all []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return !wanted(s) })
}

// recorded reads the IDs of a directory's state, by address. It tells who a held object is, and has no part in judging the account.
func recorded(dir string) (map[string]string, error) {
	text, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var state struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes struct{ ID any }
			}
		}
	}
	if err := json.Unmarshal(text, &state); err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, r := range state.Resources {
		for _, instance := range r.Instances {
			address := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			if r.Mode == "managed" {
				ids[address], _ = instance.Attributes.ID.(string)
			}
		}
	}
	return ids, nil
}
