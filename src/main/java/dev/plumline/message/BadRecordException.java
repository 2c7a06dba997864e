package dev.plumline.message;

import static java.util.Objects.requireNonNull;

/** A record that cannot be loaded. Bad input can be plentiful, so this has no stack trace. */
public final class BadRecordException extends Exception {
  private static final long serialVersionUID = 1L;

  /** The reason is for the user: the thing, the value, and the setting that fixes it. */
  public BadRecordException(String reason) {
    super(reason, null, false, false);
  }

  public String reason() {
    return requireNonNull(getMessage());
  }
}
