package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/alexflint/go-arg"
)

// A Primer is a struct of flags that knows which of them most users need.
type Primer interface {
	// CommonFlags returns their names, such as "--outdir", in the order in which to show them.
	CommonFlags() []string
}

var (
	// optionalFlag matches a flag as the usage line shows it. Its placeholder may have brackets too.
	optionalFlag = regexp.MustCompile(` \[--(?:[^\[\]]|\[[^\]]*\])*\]`)
	// flagEntry matches the lines that describe a flag, and captures its name.
	flagEntry = regexp.MustCompile(`(?m)^  (--[\w-]+).*\n(?:   .*\n)*`)
)

// writeHelp prints the parser's help with a short usage line, and with the common flags first.
func writeHelp(env *Env, parser *arg.Parser, flags any) {
	var full strings.Builder
	parser.WriteHelp(&full)
	head, options, _ := strings.Cut(full.String(), "\nOptions:\n")
	head = strings.Replace(head, version{env.Name}.Version()+"\n", "\n", 1)
	head = strings.Replace(optionalFlag.ReplaceAllString(head, ""), "Usage: "+env.Name, "Usage: "+env.Name+" [OPTIONS]", 1)

	primer, ok := flags.(Primer)
	if !ok {
		env.Printf("%s\nOptions:\n%s", head, options)
		return
	}
	names := primer.CommonFlags()
	common := make([]string, len(names))
	others := flagEntry.ReplaceAllStringFunc(options, func(entry string) string {
		i := slices.Index(names, flagEntry.FindStringSubmatch(entry)[1])
		if i < 0 {
			return entry
		}
		common[i] = entry
		return ""
	})
	env.Printf("%s\nCommon options:\n%s\nOther options:\n%s", head, strings.Join(common, ""), others)
}
