package hdfsio

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// The errors here wrap no cause. The Kerberos library's parse errors quote the keys they read, and a
// missing ticket must not pass for a missing input.

// kerberosLogin uses the keytab in KRB5_CLIENT_KTNAME if there is one, and otherwise kinit's ticket.
func kerberosLogin() (client *krb.Client, err error) {
	defer func() {
		if recover() != nil { // the library indexes past the end of a truncated file
			client, err = nil, errors.New("the Kerberos ticket cache or keytab is damaged")
		}
	}()
	file := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	config, err := krbconfig.Load(file)
	if _, harmless := errors.AsType[krbconfig.UnsupportedDirective](err); err != nil && !harmless {
		return nil, errors.New("the cluster needs Kerberos: " + err.Error())
	}
	if file := os.Getenv("KRB5_CLIENT_KTNAME"); file != "" {
		return keytabLogin(strings.TrimPrefix(file, "FILE:"), config)
	}
	return ticketLogin(config)
}

func keytabLogin(file string, config *krbconfig.Config) (*krb.Client, error) {
	keys, err := keytab.Load(file)
	if err != nil || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("KRB5_CLIENT_KTNAME: %s is not a readable keytab", file)
	}
	first := keys.Entries[0].Principal
	name, realm, _ := strings.Cut(cmp.Or(os.Getenv("KRB5PRINCIPAL"), strings.Join(first.Components, "/")), "@")
	client := krb.NewWithKeytab(name, cmp.Or(realm, first.Realm), keys, config, krb.DisablePAFXFAST(true))
	if err := client.Login(); err != nil {
		return nil, errors.New("Kerberos login as " + name + " with " + file + ": " + err.Error())
	}
	return client, nil
}

func ticketLogin(config *krbconfig.Config) (*krb.Client, error) {
	const advice = "run kinit with KRB5CCNAME naming a file, or set KRB5_CLIENT_KTNAME to a keytab"
	file := strings.TrimPrefix(cmp.Or(os.Getenv("KRB5CCNAME"), "/tmp/krb5cc_"+strconv.Itoa(os.Getuid())), "FILE:")
	cache, err := credentials.LoadCCache(file)
	if err != nil {
		return nil, fmt.Errorf("the cluster needs Kerberos, and %s holds no ticket: %s", file, advice)
	}
	client, err := krb.NewFromCCache(cache, config, krb.DisablePAFXFAST(true))
	current := func(ticket *credentials.Credential) bool { return ticket.EndTime.After(time.Now()) }
	if err != nil || !slices.ContainsFunc(cache.GetEntries(), current) {
		return nil, fmt.Errorf("the Kerberos ticket in %s has expired: %s", file, advice)
	}
	return client, nil
}

// delegationToken returns, as WebHDFS takes it, the token that YARN gave this task for a cluster
// known by any of names. It returns "" if there is none.
func delegationToken(names []string) (string, error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if file == "" {
		return "", nil
	}
	all, err := hdfs.LoadCredentialsFile(file)
	if err != nil {
		return "", errors.New("HADOOP_TOKEN_FILE_LOCATION: " + err.Error())
	}
	for _, token := range all.Tokens {
		kinds := []string{hdfs.HDFSDelegationTokenKind, "WEBHDFS delegation", "SWEBHDFS delegation"}
		// A token goes to no cluster but the one that issued it.
		if slices.Contains(kinds, token.Kind) && slices.ContainsFunc(names, func(name string) bool { return serves(token.Service, name) }) {
			var encoded []byte
			for _, field := range [][]byte{token.Identifier, token.Password, []byte(token.Kind), []byte(token.Service)} {
				encoded = append(appendVInt(encoded, len(field)), field...)
			}
			return base64.RawURLEncoding.EncodeToString(encoded), nil
		}
	}
	return "", nil
}

// serves reports whether a token's service, ha-hdfs:NAME or ADDRESS:PORT, is the name service or host of name.
func serves(service, name string) bool {
	if protocol, nameService, _ := strings.Cut(service, ":"); strings.HasPrefix(protocol, "ha-") && strings.HasSuffix(protocol, "hdfs") {
		return nameService == name
	}
	issuer, _, _ := net.SplitHostPort(service)
	host, _, err := net.SplitHostPort(name)
	if err != nil {
		return false
	}
	if strings.EqualFold(issuer, host) {
		return true
	}
	addresses, _ := net.LookupHost(host)
	return slices.Contains(addresses, issuer)
}

// appendVInt adds a length in Hadoop's variable-length form.
func appendVInt(b []byte, n int) []byte {
	if n < 128 {
		return append(b, byte(n))
	}
	var digits []byte
	for ; n > 0; n >>= 8 {
		digits = slices.Insert(digits, 0, byte(n))
	}
	return append(append(b, byte(0x90-len(digits))), digits...)
}

// hadoopUser is who we say we are to a cluster without Kerberos. A task may run as its node's own user.
func hadoopUser() string {
	if name := cmp.Or(os.Getenv("mapreduce_job_user_name"), os.Getenv("HADOOP_USER_NAME")); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username[strings.LastIndex(current.Username, `\`)+1:]
	}
	return os.Getenv("USER")
}
