/* guards-client PYTHON -SEP RUN_PY hook NAME [ARGUMENT...]    (a local install)
 * guards-client guards hook NAME [ARGUMENT...]                (a shared install, or the plugin)
 *
 * Asks the resident server for the answer to a hook. If no server answers, it runs the command that it was given.
 * guards/server/client.py does the same in Python, and docs/internals.md describes the protocol.
 *
 * The registered shell command decides what a failure means: any exit code but 0 and 2 is one.
 */
#define _GNU_SOURCE
#define _DARWIN_C_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PROTOCOL "1"
#define ACCEPT_TIMEOUT_MS 250
#define ANSWER_TIMEOUT_MS 20000
#define GIVE_UP_SECONDS 55 /* a host that reaches its own limit, 60 s, lets the tool run */

enum { USAGE = 64, CANNOT_RUN = 127 };
enum { PYTHON, FLAGS, LAUNCHER, LOCAL_HOOK }; /* the words of a local install's command */
enum { SCRIPT, SHARED_HOOK };                 /* those of a shared one's */

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

extern char **environ;
static volatile pid_t child;

static int write_all(int fd, const char *data, size_t size) {
    while (size > 0) {
        ssize_t written = write(fd, data, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return 0;
        data += written;
        size -= (size_t)written;
    }
    return 1;
}

static int read_exactly(int fd, void *target, size_t size) {
    char *next = target;
    while (size > 0) {
        ssize_t count = read(fd, next, size);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return 0;
        next += count;
        size -= (size_t)count;
    }
    return 1;
}

static void give_up(int signal_number) {
    static const char cause[] = "Guards cannot judge this call: no verdict in time.\n";
    if (child > 0) kill(child, SIGKILL);
    write_all(STDERR_FILENO, cause, sizeof cause - 1);
    _exit(128 + signal_number);
}

static void reserve(struct buffer *buffer, size_t more) {
    if (buffer->capacity - buffer->size >= more) return;
    buffer->capacity = 2 * (buffer->size + more);
    buffer->data = realloc(buffer->data, buffer->capacity);
    if (!buffer->data) _exit(CANNOT_RUN);
}

static void add_bytes(struct buffer *buffer, const char *data, size_t size) {
    reserve(buffer, size + 1);
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

static void add_field(struct buffer *buffer, const char *text) {
    add_bytes(buffer, text, strlen(text) + 1);
}

static void add_number(struct buffer *buffer, unsigned long long number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", number);
    add_field(buffer, digits);
}

static void add_file(struct buffer *buffer, int fd) {
    for (;;) {
        reserve(buffer, 4096);
        ssize_t count = read(fd, buffer->data + buffer->size, buffer->capacity - buffer->size);
        if (count > 0) buffer->size += (size_t)count;
        else if (count < 0 && errno == EAGAIN) usleep(1000); /* a host may hand over a non-blocking pipe */
        else if (count == 0 || errno != EINTR) return;
    }
}

static int starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* What tells one sandbox or container from another on Linux. */
static void add_sandbox(struct buffer *identity) {
    static const char *const links[] = {"/proc/self/ns/mnt", "/proc/self/ns/pid", NULL};
    static const char *const rights[] = {"Gid:", "Groups:", "CapEff:", "NoNewPrivs:", "Seccomp", NULL};
    for (const char *const *link = links; *link; link++) {
        char target[64];
        ssize_t size = readlink(*link, target, sizeof target);
        if (size > 0) add_bytes(identity, target, (size_t)size);
    }
    int fd = open("/proc/self/status", O_RDONLY);
    if (fd < 0) return;
    struct buffer status = {0};
    add_file(&status, fd);
    add_field(&status, "");
    close(fd);
    for (char *line = strtok(status.data, "\n"); line; line = strtok(NULL, "\n"))
        for (const char *const *right = rights; *right; right++)
            if (starts_with(line, *right)) add_bytes(identity, line, strlen(line));
    free(status.data);
}

static int add_local_installation(struct buffer *identity, char **command) {
    const char *last_slash = strrchr(command[PYTHON], '/');
    if (access(command[PYTHON], X_OK) != 0 || access(command[LAUNCHER], R_OK) != 0) return 0;
    add_field(identity, command[LAUNCHER]);
    if (last_slash) add_bytes(identity, command[PYTHON], (size_t)(last_slash - command[PYTHON]));
    return 1;
}

/* Identifies the file that the shell would run. When it runs, it links this name to its own server's socket. */
static int add_script_on_path(struct buffer *identity, const char *name) {
    const char *folder = getenv("PATH");
    while (folder) {
        char path[PATH_MAX];
        struct stat facts;
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name);
        if (stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0) {
            add_number(identity, facts.st_dev);
            add_number(identity, facts.st_ino);
            add_number(identity, facts.st_mtime);
            return 1;
        }
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return 0;
}

/* FNV-1a of the installation and the sandbox. Exits if Guards is not there. */
static unsigned long long socket_name(char **command, int is_shared) {
    struct buffer identity = {0};
    add_field(&identity, PROTOCOL);
    if (!(is_shared ? add_script_on_path(&identity, command[SCRIPT]) : add_local_installation(&identity, command)))
        _exit(CANNOT_RUN);
    add_sandbox(&identity);
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t index = 0; index < identity.size; index++)
        hash = (hash ^ (unsigned char)identity.data[index]) * 0x100000001b3u;
    free(identity.data);
    return hash;
}

static int find_private_folder(char *folder, size_t size) {
    struct stat facts;
    const char *base = getenv("XDG_RUNTIME_DIR");
    if (!base || base[0] != '/' || stat(base, &facts) != 0 || facts.st_uid != geteuid()) base = "/tmp";
    if (snprintf(folder, size, "%s/guards-%u", base, (unsigned)geteuid()) >= (int)size) return 0;
    return lstat(folder, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() && !(facts.st_mode & 077);
}

static int peer_is_this_user(int fd) {
#ifdef __linux__
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
#else
    uid_t user;
    gid_t group;
    return getpeereid(fd, &user, &group) == 0 && user == geteuid();
#endif
}

static void set_timeout(int fd, int option, int milliseconds) {
    struct timeval limit = {.tv_sec = milliseconds / 1000, .tv_usec = milliseconds % 1000 * 1000};
    setsockopt(fd, SOL_SOCKET, option, &limit, sizeof limit);
}

/* A socket's path holds about 100 bytes. A longer one is reached from inside its folder. */
static int connect_in(int fd, const char *folder, unsigned long long name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int room = sizeof address.sun_path;
    if (snprintf(address.sun_path, room, "%s/%016llx.sock", folder, name) < room)
        return connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    snprintf(address.sun_path, room, "%016llx.sock", name);
    int here = open(".", O_RDONLY);
    if (here < 0) return 0;
    int is_connected = chdir(folder) == 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    if (fchdir(here) != 0) _exit(CANNOT_RUN);
    close(here);
    return is_connected;
}

static int send_request(int fd, char **arguments, const struct buffer *input) {
    struct buffer request = {0};
    char folder[PATH_MAX];
    unsigned argument_count = 0;
    unsigned variable_count = 0;
    while (arguments[argument_count]) argument_count++;
    while (environ[variable_count]) variable_count++;
    const char *cwd = getcwd(folder, sizeof folder);
    if (!cwd && errno != ENOENT) return 0;
    mode_t mask = umask(0);
    umask(mask);

    add_number(&request, argument_count);
    add_number(&request, variable_count);
    add_number(&request, mask);
    add_field(&request, cwd ? cwd : "/"); /* an agent can remove the folder that its hooks start in */
    for (char **argument = arguments; *argument; argument++) add_field(&request, *argument);
    for (char **variable = environ; *variable; variable++) add_field(&request, *variable);
    if (input->size > 0) add_bytes(&request, input->data, input->size);
    int is_sent = write_all(fd, request.data, request.size) && shutdown(fd, SHUT_WR) == 0;
    free(request.data);
    return is_sent;
}

/* Exits with the server's answer. Returns, having printed nothing, if there is no whole answer. */
static void relay_answer(int fd) {
    uint32_t worker;
    uint32_t header[3]; /* the exit code, and the sizes of stdout and stderr */
    if (!read_exactly(fd, &worker, sizeof worker)) return;
    set_timeout(fd, SO_RCVTIMEO, ANSWER_TIMEOUT_MS);
    errno = 0;
    if (!read_exactly(fd, header, sizeof header)) {
        pid_t hung = (pid_t)ntohl(worker);
        if (errno == EAGAIN && hung > 1) kill(hung, SIGKILL); /* it may hold the repository's lock */
        return;
    }
    size_t out_size = ntohl(header[1]);
    size_t err_size = ntohl(header[2]);
    char *text = malloc(out_size + err_size + 1);
    if (!text || !read_exactly(fd, text, out_size + err_size)) return;
    write_all(STDOUT_FILENO, text, out_size);
    write_all(STDERR_FILENO, text + out_size, err_size);
    _exit((int)ntohl(header[0]));
}

/* Exits with the server's answer. Otherwise returns whether there was a server to ask. */
static int ask_server(unsigned long long name, char **hook, const struct buffer *input) {
    char folder[PATH_MAX];
    if (!find_private_folder(folder, sizeof folder)) return 0;
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0) return 0;
    set_timeout(fd, SO_SNDTIMEO, ACCEPT_TIMEOUT_MS);
    set_timeout(fd, SO_RCVTIMEO, ACCEPT_TIMEOUT_MS);
    int is_connected = connect_in(fd, folder, name);
    if (is_connected && peer_is_this_user(fd) && send_request(fd, hook, input)) relay_answer(fd);
    close(fd);
    return is_connected;
}

/* `input` is what has been read from stdin already, or NULL if the command may read stdin itself. */
static _Noreturn void run_command(char **command, const struct buffer *input) {
    int ends[2];
    int status;
    if (input && pipe(ends) != 0) _exit(CANNOT_RUN);
    signal(SIGCHLD, SIG_DFL); /* if the host ignores it, waitpid gets no status */
    child = fork();
    if (child < 0) _exit(CANNOT_RUN);
    if (child == 0) {
        if (input) {
            close(ends[1]);
            dup2(ends[0], STDIN_FILENO);
        }
        execvp(command[0], command);
        _exit(CANNOT_RUN);
    }
    if (input) {
        close(ends[0]);
        write_all(ends[1], input->data, input->size);
        close(ends[1]);
    }
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) _exit(CANNOT_RUN);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static long seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (long)now.tv_sec;
}

int main(int argc, char **argv) {
    static const char usage[] = "usage: guards-client guards hook NAME...\n`guards install` registers this program.\n";
    char **command = argv + 1;
    int is_shared = argc > 1 + SHARED_HOOK && strcmp(command[SHARED_HOOK], "hook") == 0;
    int hook_index = is_shared ? SHARED_HOOK : LOCAL_HOOK;
    if (argc < 1 + hook_index + 2) {
        write_all(STDERR_FILENO, usage, sizeof usage - 1);
        _exit(USAGE);
    }
    char **hook = command + hook_index;
    const char *name = hook[1];
    unsigned long long server = socket_name(command, is_shared);

    signal(SIGPIPE, SIG_IGN);
    if (strcmp(name, "pre-push") == 0) run_command(command, NULL);
    int is_commit = strcmp(name, "pre-commit") == 0 || strcmp(name, "prepare-commit-msg") == 0;
    if (!is_commit) {
        signal(SIGALRM, give_up);
        alarm(GIVE_UP_SECONDS);
    }
    const char *resident = getenv("GUARDS_RESIDENT");
    if (resident && strcmp(resident, "0") == 0) run_command(command, NULL);

    long start = seconds_now();
    struct buffer input = {0};
    if (!is_commit) add_file(&input, STDIN_FILENO);
    if (ask_server(server, hook, &input)) {
        char waited[24];
        snprintf(waited, sizeof waited, "%ld", seconds_now() - start);
        setenv("GUARDS_CLIENT_WAITED", waited, 1);
    }
    run_command(command, &input);
}
