package hdfsio

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

// defaultAuthority is the name service or NameNode that hdfs:///path means.
func (c hadoopConf) defaultAuthority() (string, error) {
	setting := cmp.Or(c.get("fs.defaultFS"), c.get("fs.default.name"))
	if l, _ := splitURL(setting); strings.EqualFold(l.scheme, "hdfs") && l.authority != "" {
		return l.authority, nil
	}
	return "", errors.New("the URL names no NameNode, and fs.defaultFS is not an hdfs:// URL: write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR")
}

// nameNodeKeys returns the endings of the address settings for each NameNode of a name service.
func (c hadoopConf) nameNodeKeys(service string) []string {
	if !slices.Contains(c.list("dfs.nameservices"), service) {
		return nil
	}
	var keys []string
	for _, id := range c.list("dfs.ha.namenodes." + service) {
		keys = append(keys, "."+service+"."+id)
	}
	if keys == nil {
		return []string{"." + service}
	}
	return keys
}

// rpcAddresses returns the NameNodes behind the authority of an hdfs:// URL.
func (c hadoopConf) rpcAddresses(authority string) ([]string, error) {
	var addresses []string
	for _, key := range c.nameNodeKeys(authority) {
		address := c.get("dfs.namenode.rpc-address" + key)
		if address == "" {
			return nil, fmt.Errorf("dfs.namenode.rpc-address%s is not set", key)
		}
		addresses = append(addresses, withPort(address, "8020"))
	}
	if addresses == nil {
		addresses = []string{withPort(authority, "8020")}
	}
	return addresses, nil
}

// webAddresses returns where the NameNodes behind an hdfs:// authority serve scheme, http or https.
func (c hadoopConf) webAddresses(authority, scheme string) ([]string, error) {
	addresses, err := c.rpcAddresses(authority)
	keys := c.nameNodeKeys(authority)
	if keys == nil {
		keys = []string{""}
		for _, service := range c.list("dfs.nameservices") {
			for _, key := range c.nameNodeKeys(service) {
				if c.get("dfs.namenode.rpc-address"+key) == addresses[0] {
					keys[0] = key
				}
			}
		}
	}
	for i, rpc := range addresses {
		rpcHost, _, _ := net.SplitHostPort(rpc)
		host, port, _ := net.SplitHostPort(c.get("dfs.namenode." + scheme + "-address" + keys[i]))
		// The plain setting may describe another cluster than the one named.
		if keys[i] == "" || host == "" || net.ParseIP(host).IsUnspecified() {
			host = rpcHost
		}
		addresses[i] = net.JoinHostPort(host, cmp.Or(port, defaultWebPort(scheme)))
	}
	return addresses, err
}

// webScheme prefers HTTPS wherever the cluster offers it.
func (c hadoopConf) webScheme() string {
	if strings.Contains(strings.ToUpper(c.get("dfs.http.policy")), "HTTPS") {
		return "https"
	}
	return "http"
}

func defaultWebPort(scheme string) string {
	if scheme == "https" {
		return "9871"
	}
	return "9870"
}

func withPort(address, port string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), port)
}
