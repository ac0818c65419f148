// Package nginx runs a real, throwaway nginx on loopback for a test. It needs nginx installed, so only
// tests built with the services tag may use it.
package nginx

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"logmill/internal/testkit"
)

const patience = 20 * time.Second

// Config adds to a server that serves Root and logs to AccessLog.
type Config struct {
	HTTP   string // directives for the http block, such as log_format
	Server string // directives for the server block
}

// Server is a running nginx, which stops when the test ends.
type Server struct {
	URL       string // such as http://127.0.0.1:40000
	Root      string // the folder served, empty at first
	AccessLog string // alone in its folder
	PIDFile   string // for logrotate's postrotate script

	t       testing.TB
	command []string
	stop    func()
}

// Start starts nginx and waits until it accepts connections, which leaves no line in its log.
func Start(t testing.TB, config Config) *Server {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // Debian leaves it off an ordinary user's PATH
	}
	dir, address := t.TempDir(), freeAddress(t)
	s := &Server{
		URL: "http://" + address, Root: filepath.Join(dir, "www"),
		AccessLog: filepath.Join(dir, "logs", "access.log"), PIDFile: filepath.Join(dir, "nginx.pid"),
		t: t, command: []string{program, "-p", dir, "-c", filepath.Join(dir, "nginx.conf"), "-e", "stderr"},
	}
	for _, folder := range []string{s.Root, filepath.Dir(s.AccessLog)} {
		testkit.Must(t, os.Mkdir(folder, 0o755))
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(s.configText(config, address)), 0o644))

	var output strings.Builder
	process := exec.Command(s.command[0], s.command[1:]...)
	process.Stderr = &output
	testkit.Must(t, process.Start())
	exited := make(chan struct{})
	go func() { _ = process.Wait(); close(exited) }()
	s.stop = sync.OnceFunc(func() {
		if err := s.signal("quit"); err != nil {
			_ = process.Process.Kill()
		}
		select {
		case <-exited:
		case <-time.After(patience):
			t.Errorf("nginx did not quit; stopping it: %v", s.signal("stop"))
		}
	})
	t.Cleanup(s.stop)
	s.await("start", func() bool {
		select {
		case <-exited:
			t.Fatalf("nginx ended at once:\n%s", &output)
		default:
		}
		if pid, _ := os.ReadFile(s.PIDFile); len(pid) == 0 { // written once the port is bound
			return false
		}
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})
	return s
}

func (s *Server) configText(config Config, address string) string {
	user := ""
	if os.Geteuid() == 0 {
		user = "user root;" // or the workers become nobody, who cannot enter a test's folder
	}
	return fmt.Sprintf(`%s
daemon off;
pid %q;
events {}
http {
	types { text/html html; text/plain txt; text/xml xml; text/css css; application/pdf pdf; }
	default_type application/octet-stream;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	%s
	access_log %q combined;
	server {
		listen %s;
		root %q;
		%s
	}
}
`, user, s.PIDFile, config.HTTP, s.AccessLog, address, s.Root, config.Server)
}

// Put writes a file under Root, making its folders.
func (s *Server) Put(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.Root, filepath.FromSlash(name))
	testkit.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(s.t, os.WriteFile(path, []byte(content), 0o644))
}

// Stop ends nginx gracefully. Afterwards the log holds every request that was answered.
func (s *Server) Stop() { s.stop() }

func (s *Server) signal(name string) error {
	if output, err := exec.Command(s.command[0], append(s.command[1:], "-s", name)...).CombinedOutput(); err != nil {
		return fmt.Errorf("nginx -s %s: %w: %s", name, err, output)
	}
	return nil
}

func (s *Server) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("nginx did not %s within %v", what, patience)
		}
	}
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
