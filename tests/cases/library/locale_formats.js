// American English and UTC.
const usd = { style: "currency", currency: "USD" };
for (const options of [undefined, usd, { ...usd, currency: "JPY" }, { ...usd, currency: "CHF" }, { style: "percent", maximumFractionDigits: 1 }, { minimumFractionDigits: 2 },
  { maximumFractionDigits: 0 }, { notation: "compact" }, { notation: "compact", maximumFractionDigits: 1 }, { maximumSignificantDigits: 2 }, { signDisplay: "always", useGrouping: false }]) {
  console.log([0, 0.004, 0.5, 1.005, -12.345, 999.9995, 1234567.891, 999999, 1e21, NaN].map((n) => n.toLocaleString("en-US", options)).join(" | "));
}
console.log((12345678901234567890n).toLocaleString("en-US"), [1000, 2.5].map(new Intl.NumberFormat("en-US", usd).format), [1234, 5].toLocaleString("en-US"));
const date = new Date(Date.UTC(2024, 0, 5, 15, 4, 9));
const utc = (options) => ({ timeZone: "UTC", ...options });
for (const options of [{}, { dateStyle: "full" }, { dateStyle: "medium", timeStyle: "short" }, { dateStyle: "long", timeStyle: "long" }, { month: "short", year: "numeric" }, { weekday: "long" },
  { weekday: "short", month: "long", day: "numeric" }, { year: "numeric", month: "2-digit", day: "2-digit" }, { hour: "2-digit", minute: "2-digit" }, { hour12: false }]) {
  console.log(date.toLocaleString("en-US", utc(options)).replaceAll("\u202f", " "));
}
console.log(date.toLocaleDateString("en-US", utc()), date.toLocaleTimeString("en-US", utc()), new Intl.DateTimeFormat("en-US", utc()).format(date));
const words = ["banana", "Apple", "apple", "Éclair", "eclair", "zebra", "_x", "item10", "item2", "a b", "ab", "10", "Zoë"];
console.log(words.sort((a, b) => a.localeCompare(b, "en")).join());
console.log(words.sort(new Intl.Collator("en", { numeric: true }).compare).join(), "a".localeCompare("Á", "en", { sensitivity: "base" }));
console.log(new Intl.ListFormat("en").format(["a", "b", "c"]), [1, 2, 11, 23].map((n) => new Intl.PluralRules("en", { type: "ordinal" }).select(n)));
//| how = "file"
//| stdout = '''
//| 0 | 0.004 | 0.5 | 1.005 | -12.345 | 1,000 | 1,234,567.891 | 999,999 | 1,000,000,000,000,000,000,000 | NaN
//| $0.00 | $0.00 | $0.50 | $1.01 | -$12.35 | $1,000.00 | $1,234,567.89 | $999,999.00 | $1,000,000,000,000,000,000,000.00 | $NaN
//| ¥0 | ¥0 | ¥1 | ¥1 | -¥12 | ¥1,000 | ¥1,234,568 | ¥999,999 | ¥1,000,000,000,000,000,000,000 | ¥NaN
//| CHF 0.00 | CHF 0.00 | CHF 0.50 | CHF 1.01 | -CHF 12.35 | CHF 1,000.00 | CHF 1,234,567.89 | CHF 999,999.00 | CHF 1,000,000,000,000,000,000,000.00 | CHFNaN
//| 0% | 0.4% | 50% | 100.5% | -1,234.5% | 100,000% | 123,456,789.1% | 99,999,900% | 100,000,000,000,000,000,000,000% | NaN%
//| 0.00 | 0.004 | 0.50 | 1.005 | -12.345 | 1,000.00 | 1,234,567.891 | 999,999.00 | 1,000,000,000,000,000,000,000.00 | NaN
//| 0 | 0 | 1 | 1 | -12 | 1,000 | 1,234,568 | 999,999 | 1,000,000,000,000,000,000,000 | NaN
//| 0 | 0.004 | 0.5 | 1 | -12 | 1K | 1.2M | 1M | 1,000,000,000T | NaN
//| 0 | 0 | 0.5 | 1 | -12.3 | 1K | 1.2M | 1M | 1,000,000,000T | NaN
//| 0 | 0.004 | 0.5 | 1 | -12 | 1,000 | 1,200,000 | 1,000,000 | 1,000,000,000,000,000,000,000 | NaN
//| +0 | +0.004 | +0.5 | +1.005 | -12.345 | +1000 | +1234567.891 | +999999 | +1000000000000000000000 | +NaN
//| 12,345,678,901,234,567,890 [ '$1,000.00', '$2.50' ] 1,234,5
//| 1/5/2024, 3:04:09 PM
//| Friday, January 5, 2024
//| Jan 5, 2024, 3:04 PM
//| January 5, 2024 at 3:04:09 PM UTC
//| Jan 2024
//| Friday
//| Fri, January 5
//| 01/05/2024
//| 03:04 PM
//| 1/5/2024, 15:04:09
//| 1/5/2024 3:04:09 PM 1/5/2024
//| _x,10,a b,ab,apple,Apple,banana,eclair,Éclair,item10,item2,zebra,Zoë
//| _x,10,a b,ab,apple,Apple,banana,eclair,Éclair,item2,item10,zebra,Zoë 0
//| a, b, and c [ 'one', 'two', 'other', 'few' ]
//| '''
