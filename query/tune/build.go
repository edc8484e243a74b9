package tune

import (
	"crypto/sha256"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A build is the code that a command mentions.
type build struct {
	args []string

	mu     sync.Mutex
	hashed map[string]hashedFile // by path, so that a large program is not read after each run
}

type hashedFile struct {
	info os.FileInfo
	sum  []byte
}

const buildFact = "build"

// fact returns the digest and the paths of the code as it is now.
func (b *build) fact() originFact {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.hashed == nil {
		b.hashed = make(map[string]hashedFile)
	}
	paths, digest := codeIn(b.args), sha256.New()
	for _, path := range slices.Clone(paths) {
		paths = append(paths, codeIn(shellScript(path))...)
	}
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	for _, path := range paths {
		digest.Write(b.hash(path))
	}
	return originFact{buildFact, shortDigest(digest.Sum(nil)), strings.Join(paths, " ")}
}

// hash returns nil for a file that cannot be read.
func (b *build) hash(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil
	}
	if was := b.hashed[path].info; was == nil || !was.ModTime().Equal(info.ModTime()) || was.Size() != info.Size() {
		sum := sha256.New()
		_, _ = io.Copy(sum, f) // A failure gives a sum that matches no other.
		b.hashed[path] = hashedFile{info, sum.Sum(nil)}
	}
	return b.hashed[path].sum
}

var (
	// shellWord matches what a shell, or a setting such as LD_PRELOAD=a.so:b.so, may take for a file.
	shellWord   = regexp.MustCompile(`[^\s;&|<>()'"=:` + "`]+")
	quoted      = regexp.MustCompile(`[^'"]+`)
	placeholder = regexp.MustCompile(`\{\w+\}`)
	// codeSuffix matches the names of code that need not be executable.
	codeSuffix = regexp.MustCompile(`(?i)\.(sh|bash|py|jl|r|pl|rb|lua|js|jar|so(\.\d+)*|c|cc|cpp|cxx|cu|f|f90|go|rs)$`)
	shebang    = regexp.MustCompile(`^#!.*sh\b`)
)

// codeIn returns the programs and other code that texts name: on the PATH, in the working
// folder, or in a folder that they change to.
func codeIn(texts []string) (paths []string) {
	var words []string
	for _, text := range texts {
		text = os.ExpandEnv(strings.ReplaceAll(text, "~/", "$HOME/"))
		words = slices.Concat(words, quoted.FindAllString(text, -1), shellWord.FindAllString(text, -1))
	}
	folders := []string{""}
	for i := 1; i < len(words); i++ {
		if words[i-1] == "cd" {
			folders = append(folders, words[i]+string(filepath.Separator))
		}
	}
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		if path, err := exec.LookPath(word); err == nil {
			paths = append(paths, path)
		}
		for _, folder := range folders {
			paths = append(paths, filesCalled(folder, word)...)
		}
	}
	for i, path := range paths {
		paths[i] = filepath.Clean(path)
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && !codeSuffix.MatchString(path) && filepath.Ext(path) != ".exe"
	})
}

// filesCalled returns the files that a word may stand for, whatever its parameters are.
func filesCalled(folder, word string) []string {
	if fixed := placeholder.ReplaceAllString(word, ""); fixed == word || fixed == "" {
		return []string{folder + word}
	}
	matches, _ := filepath.Glob(folder + placeholder.ReplaceAllString(word, "*")) // A bad pattern names nothing.
	return matches
}

// shellScript returns the text of a file, if it is a short script for a shell.
func shellScript(path string) []string {
	const longest = 64 << 10
	if info, err := os.Stat(path); err != nil || info.Size() > longest {
		return nil
	}
	text, _ := os.ReadFile(path) // What cannot be read names nothing.
	if !shebang.Match(text) && filepath.Ext(path) != ".sh" {
		return nil
	}
	return []string{string(text)}
}
