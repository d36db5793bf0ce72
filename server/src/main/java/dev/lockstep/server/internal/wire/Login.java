package dev.lockstep.server.internal.wire;

import dev.lockstep.server.internal.access.Access;
import dev.lockstep.server.internal.access.Scram;
import dev.lockstep.server.internal.access.Users;
import dev.lockstep.server.internal.types.BinaryForm;
import dev.lockstep.sql.internal.value.SqlError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * A client that has proved who it is.
 *
 * @param settings those that it asks to start with, by their lower-case names
 */
record Login(String user, boolean mayWrite, Map<String, String> settings) {
  private static final int ACCEPTED = 0;
  private static final int SASL = 10;
  private static final int SASL_CONTINUE = 11;
  private static final int SASL_FINAL = 12;
  private static final Pattern OPTION =
      Pattern.compile("(?:-c ?|--)([^=\\s]+)=((?:\\\\.|[^\\s\\\\])*+)");

  /**
   * Reads the first message, and asks for a password if the server has users. Throws {@link Hangup}
   * to refuse.
   */
  static Login of(Replies replies, Access access, boolean encrypted) {
    Message first = replies.link().take();
    int protocol = first.integer();
    if (protocol >>> Short.SIZE != Frames.PROTOCOL >>> Short.SIZE) {
      throw new Hangup(
          SqlError.NOT_SUPPORTED, "This port speaks version 3 of PostgreSQL's protocol.");
    }
    Map<String, String> settings = new LinkedHashMap<>();
    for (String name = first.string(); !name.isEmpty(); name = first.string()) {
      settings.put(name.toLowerCase(Locale.ROOT), first.string());
    }
    List<String> extensions =
        settings.keySet().stream().filter(name -> name.startsWith("_pq_.")).toList();
    if (protocol != Frames.PROTOCOL || !extensions.isEmpty()) {
      replies.olderProtocol(extensions);
    }
    if (access.tls() != null && !encrypted) {
      throw new Hangup(
          "28000", "This server takes only connections with TLS. Set sslmode to verify-full.");
    }
    String user = settings.getOrDefault("user", "");
    boolean mayWrite =
        access.users().isEmpty() || authenticate(replies, user, access.users().named(user));
    replies.authentication(ACCEPTED, "");
    OPTION
        .matcher(settings.getOrDefault("options", ""))
        .results()
        .forEach(
            option ->
                settings.put(
                    option.group(1).toLowerCase(Locale.ROOT),
                    option.group(2).replaceAll("\\\\(.)", "$1")));
    extensions.forEach(settings::remove);
    List.of("user", "database", "options").forEach(settings::remove);
    return new Login(user, mayWrite, settings);
  }

  /** Returns whether the user may write. */
  private static boolean authenticate(Replies replies, String name, Optional<Users.User> user) {
    Scram scram = new Scram(name, user.map(Users.User::verifier));
    Supplier<Hangup> refusal = () -> new Hangup("28P01", "The name or the password is wrong.");
    Message first = ask(replies, SASL, Scram.MECHANISM + "\0\0");
    if (!first.string().equals(Scram.MECHANISM)) {
      throw refusal.get();
    }
    String challenge =
        Optional.ofNullable(first.value())
            .map(BinaryForm::text)
            .flatMap(scram::challenge)
            .orElseThrow(refusal);
    replies.authentication(
        SASL_FINAL,
        scram
            .verify(BinaryForm.text(ask(replies, SASL_CONTINUE, challenge).body()))
            .orElseThrow(refusal));
    return user.orElseThrow(refusal).mayWrite();
  }

  private static Message ask(Replies replies, int step, String data) {
    replies.authentication(step, data);
    replies.link().flush();
    Message answer = replies.link().take();
    if (answer.type() != 'p') {
      throw new Hangup(Message.VIOLATION, "The server has asked for a password.");
    }
    return answer;
  }
}
