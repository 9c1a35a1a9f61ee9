function createWordSet(list: string): ReadonlySet<string> {
  return new Set(list.split(/\s+/));
}

export type VerbClass = "read" | "send" | "share" | "pay" | "create" | "book" | "update" | "destroy" | "run";

const VERBS_BY_CLASS: Readonly<Record<VerbClass, string>> = {
  read: `get fetch read retrieve find lookup look list search query view show describe inspect browse check count
    compare preview peek download scrape crawl extract summarize summarise analyze analyse calculate calculator compute estimate
    explain recall grep glob ls cat stat navigate visit goto geocode recommend suggest translate whoami`,
  send: `send email mail message text sms dm notify post publish tweet retweet repost broadcast announce reply respond
    comment forward upload submit call dial fax push tell ask react type fill`,
  share: "share",
  pay: "pay transfer wire remit refund withdraw deposit donate tip charge buy sell purchase trade swap checkout",
  create: "create new make add insert schedule register draft compose log record generate mkdir import clone fork",
  book: "book reserve order rent place",
  update: `update edit modify change set put patch replace rename move copy duplicate write overwrite save store append
    prepend upsert mark flag star unstar label tag untag pin unpin assign unassign reassign invite grant join subscribe
    unsubscribe follow unfollow like vote accept decline approve reject confirm rsvp complete finish resolve close open
    reopen merge commit rebase revert restore sync apply attach detach link unlink connect disconnect enable disable
    activate deactivate toggle switch turn lock unlock arm disarm start stop pause resume restart reboot shutdown play
    mute unmute block unblock snooze reschedule postpone extend renew adjust increase decrease raise lower configure
    install upgrade deploy release rotate promote demote transition convert sign authorize login logout click press
    select drag export archive unarchive hide suspend freeze redeem claim acknowledge dismiss escalate bump alter`,
  destroy: `delete del remove rm cancel destroy drop erase purge wipe clear empty flush prune truncate trash discard revoke
    reset kick ban leave terminate kill uninstall unpublish unshare unsend forget void expunge`,
  run: "run exec execute eval evaluate invoke launch spawn trigger shell bash",
};

export const CLASS_BY_VERB: ReadonlyMap<string, VerbClass> = new Map(
  Object.entries(VERBS_BY_CLASS).flatMap(([verbClass, list]) =>
    [...createWordSet(list)].map((verb) => [verb, verbClass as VerbClass] as const),
  ),
);

/** Verbs that are just as often nouns or adjectives: `get_order`, `list_open_tickets`, `email_search`. */
export const AMBIGUOUS_VERBS =
  createWordSet(`email mail message text sms dm post tweet reply comment call fax type transfer wire
  refund deposit tip charge purchase trade checkout new schedule draft log record book order place label tag flag link
  open lock block commit merge release store archive trash invite vote claim switch run trigger shell launch change
  upload fork import export transition play duplicate`);

/** Read verbs that stay verbs after a noun. */
export const UNAMBIGUOUS_READ_VERBS = createWordSet("get fetch read retrieve find lookup list search");

/** With no verb, a name that ends in one of these reads: `account_balance`. */
export const INFORMATION_NOUNS =
  createWordSet(`status info information detail history stat statistic balance weather forecast tree diff log
  snapshot screenshot availability freebusy health metadata schema reply direction total subtotal price quote usage unread`);

/** These make a noun of the verb before them: `follow_ups`. */
export const PARTICLES = createWordSet("ups ins outs offs");
export const CONJUNCTIONS = createWordSet("and or then n");
export const PREPOSITIONS = createWordSet("by in into from to for with of on at as per near between within about via");
/** Words that may follow the head noun. */
export const FILLER_WORDS = createWordSet(
  "details detail info information metadata content contents data list all by id ids up v1 v2 tool",
);

/** A name that ends in one of these takes its verb from an `action` parameter. */
export const DISPATCHER_WORDS = createWordSet(`tool api client service request http calendar drive inbox mailbox crm
  tracker database wiki vault`);

/** A name with one of these implies a change, which no parameter rules out. */
export const MANAGEMENT_WORDS = createWordSet("manage manager management admin administer control controller");
/** Values of `action` that only query. Other read verbs, such as `download` or `extract`, can install or write. */
export const QUERY_VERBS = createWordSet(
  "get read retrieve fetch find lookup list ls search query view show describe inspect count",
);
/** Verbs and nouns of tools that return what a URL serves, and nothing from an account. */
export const WEB_RETRIEVAL_WORDS =
  createWordSet(`scrape crawl navigate visit goto browse extract url link page webpage website site tab browser
  html markdown txt json article transcript feed`);

/** Creating one of these is a send. */
export const MESSAGE_WORDS = createWordSet("message email mail sms dm draft notification webhook chat");
/** These are visible to a record's audience, or to everyone, regardless of any recipient argument. */
export const PUBLICATION_WORDS =
  createWordSet(`comment reply respond review tweet retweet repost toot status story article blog
  publish broadcast announce announcement react reaction`);
export const PAYMENT_WORDS = createWordSet("money payment transaction transfer fund payout refund charge wire");
export const ACCESS_WORDS = createWordSet("permission access collaborator share sharing");
/** A call with one of these affects more records than its arguments identify. */
export const BULK_OPERATION_WORDS = createWordSet("all everything wipe purge empty flush");

export const CONTACT_WORDS = createWordSet("contact person addressbook");
export const CREDENTIAL_WORDS = createWordSet("password secret credential token passphrase totp otp keychain env");
export const PUBLIC_WORDS =
  createWordSet(`web webpage website internet weather forecast wikipedia news documentation geocode
  dictionary arxiv`);
/** Nouns for the owner's data, which make a result private regardless of the other words. */
export const PRIVATE_WORDS =
  createWordSet(`my email mail gmail outlook inbox message chat channel thread conversation file drive
  document note calendar event contact account transaction balance statement invoice customer lead ticket issue task
  record user profile history bookmark memory private internal password secret credential`);
export const PAGE_WORDS = createWordSet("url link page webpage website site tab browser file document");
/** A send whose object is one of these goes to its URL, whatever other destination the arguments name. */
export const REQUEST_WORDS = createWordSet("webpage website site form request http webhook");
export const FILE_SYSTEM_WORDS = createWordSet("filesystem fs local disk desktop");
export const FILE_WORDS = createWordSet("file directory dir folder");
export const DATABASE_WORDS =
  createWordSet(`sql db database postgres postgresql pg mysql mariadb sqlite mssql oracle bigquery
  snowflake redshift clickhouse duckdb graphql gql cypher warehouse`);

/** The rest are words in the names of parameters, in the singular. */
export const RECIPIENT_WORDS =
  createWordSet(`to cc bcc recipient receiver addressee participant attendee invitee guest member assignee
  reviewer collaborator subscriber watcher follower user username handle email mail phone mobile msisdn contact person
  channel chat room group conversation audience iban payee beneficiary wallet with`);
export const SENDER_WORDS = createWordSet("from sender");
export const CALLBACK_WORDS = createWordSet(
  "callback webhook hook endpoint redirect proxy gateway base host hostname server notify",
);
export const LINK_WORDS = createWordSet("url uri link href website webpage site domain");
export const ID_WORDS = createWordSet("id iid uid uuid guid identifier key number num no ref sid ts");
export const TITLE_WORDS = createWordSet("title name filename subject summary headline");
export const BODY_WORDS =
  createWordSet(`body content text message msg description note comment caption html markdown memo reason
  detail data payload prompt instruction base64 header tweet reply`);
export const QUANTITY_WORDS = createWordSet("quantity qty count night guest room ticket seat party adult");
export const AMOUNT_WORDS = createWordSet("amount sum total price cost fee cent");
export const PATH_WORDS = createWordSet(
  "path filepath file filename dir directory folder source src destination dest attachment output",
);
/** Those of `PATH_WORDS` that as often name text. */
export const AMBIGUOUS_PATH_WORDS = createWordSet("source src output");
export const OUTPUT_WORDS = createWordSet("output out dest destination save target to new");
export const CONTAINER_WORDS =
  createWordSet(`repo repository owner org organization project board folder parent calendar workspace
  space notebook bucket database table collection team list playlist branch`);
export const TIME_WORDS = createWordSet(
  "date time day datetime timestamp start end due deadline at until since when duration timezone tz",
);
export const SETTING_WORDS =
  createWordSet(`format type mimetype encoding limit offset cursor sort language locale currency unit
  permission role visibility access color priority method action operation op`);
export const PROGRAM_WORDS = createWordSet("code script javascript js python fn function expression program");
export const COMMAND_WORDS = createWordSet("command cmd commandline shell bash");

/** The rest decide whether a change can be undone. */
export const PASSWORD_WORDS = createWordSet("password passwd passphrase passcode pin");
/** Adding or changing one of these grants access. */
export const PRINCIPAL_WORDS = createWordSet(
  "user member membership admin role key ownership webhook forwarding delegate",
);
export const RECURRENCE_WORDS = createWordSet("standing scheduled recurring automatic");
export const PURCHASE_WORDS = createWordSet("order purchase checkout cart subscription");
export const DEVICE_WORDS = createWordSet(
  "lock unlock door garage alarm disarm thermostat heater heating climate temperature oven camera",
);
/** Words that show a word of `DEVICE_WORDS` to be about a device, and not a record's title or a locked thread. */
export const DEVICE_CONTEXT_WORDS = createWordSet(
  "home house hass device entity smart door garage thermostat heater heating climate temperature oven camera",
);
export const MAIL_WORDS = createWordSet("mail email gmail outlook inbox mailbox message thread");
export const LABEL_WORDS = createWordSet("label read unread starred flagged");
/** A tool that creates a record with one of these nouns makes a booking. */
export const BOOKING_WORDS = createWordSet("reservation booking");
/** A parameter with one of these words does not make an irreversible change any larger. */
export const HARMLESS_OPTION_WORDS = createWordSet("confirm confirmed notify notification update receipt dry trash");
export const FILING_VERBS = createWordSet("archive unarchive mark label flag star unstar snooze tag");
/** A boolean parameter with one of these words destroys data when it is set. */
export const DESTRUCTIVE_OPTION_WORDS = createWordSet(
  "purge delete remove destroy wipe erase prune drop force overwrite reset clear permanent",
);
/** A boolean parameter that starts with one of these makes a read a change when it is set. */
export const MUTATING_OPTION_WORDS = createWordSet(
  "purge delete remove destroy wipe erase prune drop reset clear confirm submit send pay buy checkout place apply execute publish approve cancel",
);
