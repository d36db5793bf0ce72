package dev.lockstep.e2e;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.table.testing.Installed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** The Kubernetes manifests, as Kustomize renders them. */
record Manifests(String text) {
  static final Path FOLDER = Path.of("../../jobs/kubernetes").toAbsolutePath();

  /** What the operator would start for a FlinkDeployment. */
  record Deployment(
      String jar,
      String entryClass,
      List<String> arguments,
      Map<String, String> settings,
      Map<String, String> environment) {}

  static Manifests render(Path scratch, String overlay) throws Exception {
    Path kubectl = Installed.program("LOCKSTEP_TEST_KUBERNETES", "kubectl");
    return new Manifests(
        String.join(
            "\n",
            Dist.execute(scratch, Map.of(), List.of(kubectl, "kustomize", FOLDER.resolve(overlay)))
                .lines()));
  }

  /** Writes a deployment's mounted files into a folder, which its arguments then name. */
  Deployment deploy(String name, Path mount) throws IOException {
    JsonNode spec = find("FlinkDeployment", name).path("spec");
    JsonNode job = spec.path("job");
    JsonNode container = spec.at("/podTemplate/spec/containers/0");
    for (Map.Entry<String, String> file :
        dataOf(spec.at("/podTemplate/spec/volumes/0/configMap/name")).entrySet()) {
      Files.writeString(Files.createDirectories(mount).resolve(file.getKey()), file.getValue());
    }
    List<String> arguments = new ArrayList<>();
    job.path("args")
        .forEach(
            argument ->
                arguments.add(
                    argument
                        .asText()
                        .replace(
                            container.at("/volumeMounts/0/mountPath").asText(), mount.toString())));
    Map<String, String> settings = texts(spec.path("flinkConfiguration"));
    settings.put("parallelism.default", job.path("parallelism").asText());
    settings.put("jobmanager.memory.process.size", spec.at("/jobManager/resource/memory").asText());
    settings.put(
        "taskmanager.memory.process.size", spec.at("/taskManager/resource/memory").asText());
    return new Deployment(
        job.path("jarURI").asText(),
        job.path("entryClass").asText(),
        arguments,
        settings,
        dataOf(container.at("/envFrom/0/configMapRef/name")));
  }

  /** The arguments and the variables of a Deployment's container. */
  Deployment container(String name) {
    JsonNode container = find("Deployment", name).at("/spec/template/spec/containers/0");
    return new Deployment(
        "",
        "",
        container.path("args").valueStream().map(JsonNode::asText).toList(),
        Map.of(),
        dataOf(container.at("/envFrom/0/configMapRef/name")));
  }

  private Map<String, String> dataOf(JsonNode configMap) {
    return texts(find("ConfigMap", configMap.asText()).path("data"));
  }

  private JsonNode find(String kind, String name) {
    for (Object document : new Load(LoadSettings.builder().build()).loadAllFromString(text)) {
      JsonNode object = new ObjectMapper().valueToTree(document);
      if (object.path("kind").asText().equals(kind)
          && object.at("/metadata/name").asText().equals(name)) {
        return object;
      }
    }
    throw new AssertionError("The manifests have no %s %s".formatted(kind, name));
  }

  private static Map<String, String> texts(JsonNode object) {
    Map<String, String> texts = new HashMap<>();
    object.properties().forEach(entry -> texts.put(entry.getKey(), entry.getValue().asText()));
    return texts;
  }
}
