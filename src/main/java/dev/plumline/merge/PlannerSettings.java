package dev.plumline.merge;

import dev.plumline.db.Session;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

/** Changes a transaction's settings for some of its statements, and puts them back for the rest. */
public final class PlannerSettings {
  private final Session session;

  /** The session's own value of each setting that has been changed. */
  private final Map<String, String> usual = new TreeMap<>();

  public PlannerSettings(Session session) {
    this.session = session;
  }

  /** Puts these in force, in place of any that were given before. */
  public void use(Map<String, String> wanted) throws SQLException {
    for (String name : wanted.keySet()) {
      if (!hasChanged(name)) {
        usual.put(name, session.setting(name));
      }
    }
    Map<String, String> settings = new TreeMap<>(usual);
    settings.putAll(wanted);
    session.setLocal(settings);
  }

  public void restore() throws SQLException {
    use(Map.of());
  }

  boolean hasChanged(String name) {
    return usual.containsKey(name);
  }
}
