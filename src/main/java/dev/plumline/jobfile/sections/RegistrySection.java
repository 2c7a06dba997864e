package dev.plumline.jobfile.sections;

import dev.plumline.config.Login;
import dev.plumline.config.Secret;
import dev.plumline.jobfile.syntax.ConfigNode;
import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import dev.plumline.jobfile.syntax.SettingTypes;
import java.net.URI;
import java.net.URISyntaxException;
import org.jspecify.annotations.Nullable;

/** Reads {@code source.registry}. */
final class RegistrySection {
  private static final String PATH = "source.registry";
  private static final String KEY = "registry";

  private static final Option<Secret> URL = Option.of(PATH + ".url", RegistrySection::url);
  private static final Option<Secret> USERNAME =
      Option.verbatim(PATH + ".username", SettingTypes::secret, null);
  private static final Option<Secret> PASSWORD =
      Option.verbatim(PATH + ".password", SettingTypes::secret, null);

  private RegistrySection() {}

  /** It must be there just if it is {@code needed}. */
  static @Nullable Login read(Section source, boolean needed) {
    if (!needed) {
      if (source.find(KEY).isPresent()) {
        throw source.need(KEY).error("applies only to Avro with source.type: kafka; remove it");
      }
      return null;
    }
    Section registry = source.section(PATH);
    if (registry.has(PASSWORD)) {
      registry.need(USERNAME.key());
    }
    return new Login(registry.get(URL), registry.orNull(USERNAME), registry.orNull(PASSWORD));
  }

  /** The error does not quote it, since it may hold a password. */
  private static Secret url(ConfigNode node) {
    if (!node.text().matches("https?://[^?#]+") || !namesOneServer(node.text())) {
      throw node.error("is not an http or https URL, such as http://registry:8081");
    }
    return SettingTypes.secret(node);
  }

  private static boolean namesOneServer(String url) {
    try {
      String authority = new URI(url).getRawAuthority();
      return authority != null && authority.matches("([^@]*@)?(\\[.+]|[^@:,]+)(:\\d{1,5})?");
    } catch (URISyntaxException e) {
      return false;
    }
  }
}
