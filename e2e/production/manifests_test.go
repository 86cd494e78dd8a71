package production_test

import (
	"errors"
	"io"
	"maps"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// resource has the fields of Kubernetes' objects that say what runs, and how it is reached.
type resource struct {
	Kind     string
	Metadata struct{ Name string }
	Data     variables
	Spec     struct {
		Template       podTemplate
		ScaleTargetRef struct{ Name string } `yaml:"scaleTargetRef"`
		MinReplicas    int                   `yaml:"minReplicas"`
		Selector       yaml.Node
		Ports          []struct {
			Port       string
			TargetPort string `yaml:"targetPort"`
		}
		Rules []struct {
			BackendRefs []struct{ Name, Port string } `yaml:"backendRefs"`
		}
	}
}

type podTemplate struct {
	Metadata struct{ Labels, Annotations map[string]string }
	Spec     struct {
		GraceSeconds int `yaml:"terminationGracePeriodSeconds"`
		Containers   []container
		Volumes      []struct {
			Name      string
			ConfigMap struct{ Name string } `yaml:"configMap"`
		}
	}
}

type container struct {
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   struct {
			SecretKeyRef struct{ Name, Key string } `yaml:"secretKeyRef"`
		} `yaml:"valueFrom"`
	}
	EnvFrom []struct {
		ConfigMapRef struct{ Name string } `yaml:"configMapRef"`
		SecretRef    struct{ Name string } `yaml:"secretRef"`
	} `yaml:"envFrom"`
	Ports []struct {
		Name          string
		ContainerPort string `yaml:"containerPort"`
	}
	VolumeMounts []struct {
		Name      string
		MountPath string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	StartupProbe   probe `yaml:"startupProbe"`
	LivenessProbe  probe `yaml:"livenessProbe"`
	ReadinessProbe probe `yaml:"readinessProbe"`
}

type probe struct {
	HTTPGet          struct{ Path, Port string } `yaml:"httpGet"`
	PeriodSeconds    int                         `yaml:"periodSeconds"`
	TimeoutSeconds   int                         `yaml:"timeoutSeconds"`
	FailureThreshold int                         `yaml:"failureThreshold"`
}

// manifests are the rendered base, and the Secret that the manual has you make.
type manifests struct {
	*site
	resources []resource
}

func (s *site) renderManifests(secret variables) *manifests {
	m := &manifests{site: s, resources: []resource{{Kind: "Secret", Data: secret}}}
	m.resources[0].Metadata.Name = "payloom"
	rendered := s.run(variables{}, "kustomize", "build", filepath.Join(repository, "deploy/kubernetes/base"))
	for documents := yaml.NewDecoder(strings.NewReader(rendered)); ; {
		var next resource
		err := documents.Decode(&next)
		if errors.Is(err, io.EOF) {
			return m
		}
		require.NoError(s.t, err)
		m.resources = append(m.resources, next)
	}
}

func (m *manifests) all(kind string) (found []resource) {
	for _, r := range m.resources {
		if r.Kind == kind {
			found = append(found, r)
		}
	}
	return found
}

func (m *manifests) get(kind, name string) resource {
	for _, r := range m.all(kind) {
		if r.Metadata.Name == name {
			return r
		}
	}
	require.Failf(m.t, "the manifests lack what they refer to", "%s %q", kind, name)
	return resource{}
}

// holding returns the data of the ConfigMap that has a key, for the test to edit as a user would edit its source.
func (m *manifests) holding(key string) variables {
	for _, r := range m.all("ConfigMap") {
		if r.Data[key] != "" {
			return r.Data
		}
	}
	require.Failf(m.t, "no ConfigMap has the key", "%s", key)
	return nil
}

func (m *manifests) replicas(deployment string) int {
	for _, scaler := range m.all("HorizontalPodAutoscaler") {
		if scaler.Spec.ScaleTargetRef.Name == deployment {
			return scaler.Spec.MinReplicas
		}
	}
	return 1
}

// prepare mounts a pod's volumes, and returns its container with the variables that this would have.
func (m *manifests) prepare(pod podTemplate) (container, variables) {
	require.Len(m.t, pod.Spec.Containers, 1)
	c, env := pod.Spec.Containers[0], imageVariables(m.t)
	require.Empty(m.t, c.Command, "only the image's own entry point is run")
	for _, source := range c.EnvFrom {
		if name := source.SecretRef.Name; name != "" {
			maps.Copy(env, m.get("Secret", name).Data)
		} else {
			maps.Copy(env, m.get("ConfigMap", source.ConfigMapRef.Name).Data)
		}
	}
	for _, variable := range c.Env {
		env[variable.Name] = variable.Value
		if ref := variable.ValueFrom.SecretKeyRef; ref.Name != "" {
			env[variable.Name] = m.get("Secret", ref.Name).Data[ref.Key]
		}
	}

	root := m.t.TempDir()
	for _, mount := range c.VolumeMounts {
		for _, volume := range pod.Spec.Volumes {
			if volume.Name != mount.Name || volume.ConfigMap.Name == "" {
				continue
			}
			for name, text := range m.get("ConfigMap", volume.ConfigMap.Name).Data {
				write(m.t, filepath.Join(root, mount.MountPath, name), text)
			}
		}
	}
	for name, value := range env {
		if filepath.IsAbs(value) {
			env[name] = filepath.Join(root, value)
		}
	}
	return c, env
}
