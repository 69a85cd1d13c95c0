import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.zip.ZipFile;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;
import org.libsadapt.analyser.Analyser;
import org.libsadapt.analyser.Document;
import org.libsadapt.analyser.DormantWork;
import org.libsadapt.analyser.OrderedRetraining;
import org.libsadapt.analyser.Platform;
import org.libsadapt.analyser.Position;
import org.libsadapt.analyser.Screen;
import org.libsadapt.analyser.Work;
import org.libsadapt.export.Exported;
import org.libsadapt.protocol.NativeCommand;
import org.libsadapt.reading.TextSpectrum;
import org.libsadapt.storage.Journal;

/** Stands where Android would, around the app's own classes. One line of JSON in, and one out. */
public final class Workstation implements Platform, Screen.Window {
  private final JSONObject setup;
  private final Screen screen = new Screen(this);
  // What the app has asked of the phone.
  private final JSONObject phone = new JSONObject();
  private final List<String> logcat = new CopyOnWriteArrayList<>();
  private final Journal journal;
  private Analyser analyser;
  private Position position;
  private List<String> picked = List.of();
  private Work work;
  private FutureTask<Object> job;

  private Workstation(JSONObject setup) {
    this.setup = setup;
    journal = new Journal(home(), logcat::add);
  }

  public static void main(String[] arguments) throws Exception {
    Workstation workstation = new Workstation(new JSONObject(arguments[0]));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    for (String line; (line = in.readLine()) != null;) {
      try {
        out.println(new JSONObject().put("result", workstation.obey(new JSONArray(line))));
      } catch (IOException error) {
        out.println(new JSONObject().put("error", error.getMessage()));
      }
    }
  }

  private Object obey(JSONArray order) throws Exception {
    List<String> words = strings(order), rest = words.subList(1, words.size());
    switch (words.get(0)) {
      case "page":
        return screen.reply(order.getInt(1), order.getString(2));
      case "pick":
        picked = rest;
        return null;
      case "phone":
        return phone;
      case "logcat":
        return new JSONArray(logcat);
      case "move":
        position = new Position(order.getDouble(1), order.getDouble(2), System.currentTimeMillis());
        return null;
      case "folder_in":
        return Document.folderIn(rest.get(0), rest.get(1));
      case "start_job":
        start(rest.isEmpty() ? new DormantWork() : new OrderedRetraining());
        return null;
      case "stop_job":
        work.stop();
        return null;
      case "await_job":
        return job.get();
      case "convert":
        byte[] shots = TextSpectrum.convert(Files.readAllBytes(Path.of(rest.get(0))));
        return Base64.getEncoder().encodeToString(shots);
      case "native_command":
        return new JSONArray(NativeCommand.of(new File(rest.get(0))));
      default:
        throw new IllegalArgumentException(words.get(0));
    }
  }

  private void start(Work next) {
    work = next;
    job = new FutureTask<>(() -> {
      next.run(analyser());
      return null;
    });
    new Thread(job).start();
  }

  private static List<String> strings(JSONArray array) {
    List<String> strings = new ArrayList<>();
    for (int i = 0; i < array.length(); i++) strings.add(array.optString(i));
    return strings;
  }

  @Override
  public synchronized Analyser analyser() throws IOException {
    if (analyser == null)
      analyser = new Analyser(this);
    return analyser;
  }

  @Override
  public void chooseFiles() {
    screen.open(picked);
    while (screen.answerOpened()) continue;
  }

  @Override
  public void chooseFolder() {
    screen.watch(picked.get(0));
  }

  @Override
  public void chooseExport(Exported what, String name) {
    screen.export(what, () -> new FileOutputStream(new File(picked.get(0), name)));
  }

  @Override
  public void askToLocate() {
    note("asked_to_locate", true);
  }

  @Override
  public void sustain(boolean watching, boolean locating) {
    note("screen_on", watching);
    note("locating", locating);
  }

  private void note(String name, boolean value) {
    try {
      phone.put(name, value);
    } catch (JSONException onlyForNumbers) {
      throw new AssertionError(onlyForNumbers);
    }
  }

  @Override
  public Position position() {
    return position;
  }

  @Override
  public void runOrderedJob() {
    start(new OrderedRetraining());
  }

  @Override
  public Platform platform() {
    return this;
  }

  @Override
  public Journal journal() {
    return journal;
  }

  @Override
  public String describe() {
    return System.getProperty("os.name");
  }

  @Override
  public Document file(String address) {
    return new LocalFile(new File(address));
  }

  @Override
  public File home() {
    return new File(setup.optString("home"));
  }

  @Override
  public List<String> runtimeCommand() {
    return strings(setup.optJSONArray("runtime"));
  }

  @Override
  public InputStream asset(String name) throws IOException {
    ZipFile apk = new ZipFile(setup.optString("apk"));
    return apk.getInputStream(apk.getEntry("assets/" + name));
  }

  @Override
  public Document folder(String address) {
    return new LocalFile(new File(address));
  }

  private static final class LocalFile extends Document {
    private final File file;

    LocalFile(File file) {
      super(file.getParentFile().getName(), file.getName(), file.isDirectory(), file.length(),
          file.lastModified());
      this.file = file;
    }

    @Override
    public InputStream open() throws IOException {
      return new FileInputStream(file);
    }

    @Override
    public List<Document> children() throws IOException {
      File[] files = file.listFiles();
      if (files == null)
        throw new IOException("it is gone");
      List<Document> children = new ArrayList<>();
      for (File child : files) children.add(new LocalFile(child));
      return children;
    }
  }
}
