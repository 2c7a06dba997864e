package dev.plumline.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The database that is loaded, and the user's SQL around the load. */
public record TargetSpec(
    Login login,
    String workSchema,
    Duration retryFor,
    List<String> session,
    List<String> initSql,
    List<String> preSql,
    List<String> postSql,
    @Nullable GpfdistSpec gpfdist)
    implements Serializable {

  public boolean embedded() {
    return login.url().reveal().equals("embedded");
  }

  TargetSpec withLogin(Login other) {
    return new TargetSpec(other, workSchema, retryFor, session, initSql, preSql, postSql, gpfdist);
  }
}
