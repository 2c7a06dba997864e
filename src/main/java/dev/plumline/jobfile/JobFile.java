package dev.plumline.jobfile;

import dev.plumline.config.JobSpec;
import dev.plumline.config.SetupException;
import dev.plumline.config.Variables;
import dev.plumline.jobfile.datax.DataxJob;
import dev.plumline.jobfile.datax.Translation;
import dev.plumline.jobfile.sections.JobSection;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.JsonTree;
import dev.plumline.jobfile.syntax.Locations;
import dev.plumline.jobfile.syntax.YamlTree;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A job file that has been read and found valid: Plumline's own, or one of DataX or go-etl.
 *
 * @param translation for those two, the same job as Plumline's YAML, with no password in it
 */
public record JobFile(JobSpec job, Optional<String> translation) {

  /**
   * Reads a job file, or throws a {@link SetupException} that names the line and the fix.
   *
   * @param location a local path, or a URI on any Flink file system
   * @param variables those of {@code -p}, which win over the environment's
   */
  public static JobFile read(String location, Map<String, String> variables) {
    return parse(Locations.read(location), location, variables, System.getenv());
  }

  /** As {@link #read}, for a text that is taken to stand at the location. */
  public static JobFile parse(
      String text,
      String location,
      Map<String, String> variables,
      Map<String, String> environment) {
    ConfigNode.Site file =
        new ConfigNode.Site(location, 1, "", new Variables(variables, environment));
    String content = text.startsWith("\uFEFF") ? text.substring(1) : text;
    ConfigNode root =
        location.toLowerCase(Locale.ROOT).endsWith(".json")
            ? JsonTree.read(content, file)
            : YamlTree.read(content, file);
    if (!DataxJob.recognises(root)) {
      return new JobFile(JobSection.read(root), Optional.empty());
    }
    Translation translation = DataxJob.translate(root);
    return new JobFile(JobSection.read(translation.tree()), Optional.of(translation.yaml()));
  }
}
