-- In a partition: reading hosts and URLs, a bounded part in each call.

function op.find_host(args)
  local host = find_host(args.name)
  return host and shown_host(host)
end

function op.find_urls(args)
  local found = {}
  for name, keys in pairs(args.keys) do found[name] = hash_values(urls_key(name), keys) end
  return found
end

function op.counted_hosts(args)
  local found = {}
  for i, name in ipairs(args.names) do
    local host = find_host(name)
    found[i] = { shown_host(host, true), host.urls }
  end
  return found
end

function op.indexed_hosts(args)
  local from = args.after and '(' .. args.after or '-'
  local found = read('ZRANGEBYLEX', prefix .. args.index, from, '+', 'LIMIT', 0, 200)
  if not args.names_only then
    for i, name in ipairs(found) do found[i] = shown_host(find_host(name)) end
  end
  return found
end

-- Hosts in or under these domains, and a few lookalikes. The empty domain holds every host.
function op.host_names(args)
  local names, after = {}, args.after
  for done, domain in ipairs(args.domains) do
    local from = after and '(' .. string.reverse(after) or '[' .. string.reverse(domain)
    local to = domain == '' and '+' or '(' .. string.reverse(domain) .. '/'
    for _, name in ipairs(read('ZRANGEBYLEX', NAMES, from, to, 'LIMIT', 0, AT_ONCE - #names)) do
      names[#names + 1] = string.reverse(name)
    end
    if #names == AT_ONCE then return { names = names, done = done - 1, after = names[#names] } end
    after = false
  end
  return { names = names, done = #args.domains, after = false }
end

local function passes(text, filter)
  local url = parse_url('', text)
  return (next(filter.states) == nil or filter.states[url.state])
    and (next(filter.reasons) == nil or filter.reasons[url.reason])
    and (url.is_seed or not filter.seeds_only)
end

-- Gives `visit` a host's name and some of its URLs, as keys and texts in turn.
local function scan_step(args, visit)
  local found, work, done, cursor = {}, 0, 0, args.cursor
  while done < #args.hosts and work < 2 * AT_ONCE do
    local name = args.hosts[done + 1]
    local page = read('HSCAN', urls_key(name), cursor, 'COUNT', AT_ONCE)
    visit(name, page[2], found)
    cursor, work = page[1], work + 2 + #page[2] / 2
    if cursor == '0' then done = done + 1 end
  end
  return { urls = found, done = done, cursor = cursor }
end

function op.scan_urls(args)
  return scan_step(args, function(name, flat, found)
    for i = 1, #flat, 2 do
      if passes(flat[i + 1], args.filter) then found[#found + 1] = { name, flat[i], flat[i + 1] } end
    end
  end)
end

local KEY_LENGTH = 11

function op.scan_seeds(args)
  local found, seeds = {}, read('LRANGE', prefix .. 'seeds', args.first, args.first + AT_ONCE - 1)
  local seen = {}
  for _, seed in ipairs(seeds) do
    local key, name = string.sub(seed, 1, KEY_LENGTH), string.sub(seed, KEY_LENGTH + 1)
    local text = not seen[name] and read('HGET', urls_key(name), key)
    if text and passes(text, args.filter) then found[#found + 1] = { name, key, text } end
    seen[name] = args.one_per_host
  end
  return { urls = found, next = #seeds == AT_ONCE and args.first + AT_ONCE }
end
